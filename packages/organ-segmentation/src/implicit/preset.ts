import { organNames } from '../organ-names.js';
import type { ImplicitPreset } from './settings.js';

export const implicitPreset: ImplicitPreset = {
  labels: organNames,
  architecture: { kind: 'implicit-unet', width: 16, levels: 4 },
  preprocessing: {
    hounsfield: true,
    normaliseNonHounsfield: true,
    clamp: [-160, 240],
    voxelMm: 3,
    patchVoxels: [64, 64, 48],
    // A pancreas's outline often breaks at its thin neck.
    islands: { parts: { liver: 1, kidneys: 2, spleen: 1, pancreas: 2 }, spanMm: 220 },
  },
  training: {
    stepsForOneScan: 2000,
    cohortExponent: 0.5,
    optimiser: 'muon',
    rate: 3e-3,
    schedule: 'cosine',
    weightDecay: 0.05,
    organShare: 0.75,
    shiftMm: 25,
    queries: 16_384,
    surfaceShare: 0.5,
    surfaceSpreadsMm: [4, 16],
    augmentation: {
      rotationDegrees: 10,
      zoom: 1.2,
      displacementMm: 14,
      cropShare: 0.2,
      intensity: 1,
      enhancement: { liver: [20, 150], kidneys: [20, 220], spleen: [35, 170], pancreas: [25, 140] },
      fluidShare: 0.2,
      fatty: ['pancreas'],
    },
    absence: {
      lossWeight: 0.3,
      slabShare: 0.1,
      phantomShare: 0.05,
      resectionShare: 0.15,
      resected: ['kidneys', 'spleen'],
    },
  },
};
