// The recipes of the starter's training. Each stage goes on from the one before.
import { aneurysmPresets } from '@tomokit/aneurysm-detection';

const { large } = aneurysmPresets;

/** What the published model does with a scan. */
export const processing = { ...large.processing, minVolumeMm3: 4, secondLooks: 8 };

/** A wider network than the preset's, for crops that are rich in aneurysms and hold no whole head. */
const first = {
  ...large,
  network: { ...large.network, baseWidth: 24 },
  processing: { ...processing, skullStrip: 'none' },
  sampling: {
    ...large.sampling,
    centres: {
      ...large.sampling.centres,
      vesselCount: 30,
      parenchymaCount: 1,
      vesselPercentile: 96,
      avoidMm: 5,
    },
    positiveCopies: 5,
    // More would make a stump as large as a small sac.
    warp: { ...large.sampling.warp, zoom: 1.12 },
    look: { ...large.sampling.look, contrast: 0.35 },
  },
  training: { ...large.training, duration: 12000 },
};

/** Larger patches, which show that a blunt end is a vessel's and not a sac's. */
const last = {
  ...first,
  sampling: { ...first.sampling, patchVoxels: 32, warp: { ...first.sampling.warp, shiftMm: 4.5 } },
  training: {
    ...first.training,
    losses: { ...first.training.losses, falseAlarm: 0.7 },
    batchSize: 8,
    duration: 5600,
    rate: 0.002,
    normMomentum: 0.99,
  },
};

export const stages = { first, last };
