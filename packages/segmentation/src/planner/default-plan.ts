// A light network with Muon, on voxels as coarse as the labels allow: it learns much in a few thousand steps.
import { type Vec3, perAxis } from '@tomokit/volume';
import { clamp } from '@tomokit/volume/internal';
import { sourceChannels } from '../sliding-window/fine-tune.js';
import { type Settings, channelNames } from '../sliding-window/model.js';
import { defaultAugmentation, isFewCts } from './default-augmentation.js';
import type { Fingerprint } from './fingerprint.js';
import { channelsOf, layOut, medianSize, targetSpacing } from './nnunet-plan.js';
import { type Plan, type PlanChoices, directionOf, product, reversed } from './plan-parts.js';

/** A candidate size: the first level's channels and a patch's voxels. Time must allow `leastSteps` steps. */
export interface Size {
  readonly width: number;
  readonly voxels: number;
  readonly leastSteps: number;
  /** The coarsest spacing, as a multiple of the thinnest label's thickness. Default 1. */
  readonly coarseness?: number;
}

/** Widths are multiples of 16, which the kernels run best. */
export const sizes: readonly Size[] = [
  // So small a patch gains more from a wider view than it loses in detail.
  { width: 16, voxels: 32 ** 3, leastSteps: 0, coarseness: 2 },
  { width: 16, voxels: 48 ** 3, leastSteps: 1500 },
  { width: 16, voxels: 64 ** 3, leastSteps: 2500 },
  { width: 32, voxels: 64 ** 3, leastSteps: 5000 },
  { width: 32, voxels: 96 ** 3, leastSteps: 10_000 },
  { width: 32, voxels: 128 ** 3, leastSteps: 20_000 },
];
/** How many of `sizes`, from the first, are candidates when no time budget is given. */
export const usualSizes = 3;

/** The spacing is coarsened until the median scan has at most this many patches' voxels. */
const patchesPerScan = 6;

function chooseSpacing(fingerprint: Fingerprint, { voxels, coarseness = 1 }: Size): Vec3 {
  const own = targetSpacing(fingerprint);
  let spacing = own;
  for (let mm = 1.1 * Math.min(...own); mm <= coarseness * fingerprint.thicknessMm; mm *= 1.1) {
    if (product(medianSize(fingerprint, spacing)) <= patchesPerScan * voxels) break;
    spacing = perAxis((axis) => Math.max(own[axis], Number(mm.toPrecision(2))));
  }
  return spacing;
}

/** Shrinks the size `most` to at most `voxels` voxels, always along the side that is longest in mm. */
function shrinkTo(most: Vec3, spacingMm: Vec3, voxels: number): Vec3 {
  const sides = [...most];
  while (product(sides) > voxels) {
    const lengths = sides.map((side, axis) => side * spacingMm[axis]);
    sides[lengths.indexOf(Math.max(...lengths))]--;
  }
  return perAxis((axis) => sides[axis]);
}

/** Rounds sides to a multiple, with a bias downwards, since padding teaches the network nothing. */
const toMultiple = (sides: Vec3, multiple: Vec3, least = 1): Vec3 =>
  perAxis((axis) => multiple[axis] * Math.max(least, Math.floor(sides[axis] / multiple[axis] + 0.4)));

/** nnU-Net's normalisation. For a few CTs, the clipping range is made twice as wide. */
function ownChannels(fingerprint: Fingerprint) {
  if (!isFewCts(fingerprint)) return channelsOf(fingerprint);
  const channels = fingerprint.channels.map(({ range: [low, high], ...channel }) => ({
    ...channel,
    range: [low - (high - low) / 2, high + (high - low) / 2] as const,
  }));
  return channelsOf({ ...fingerprint, channels });
}

function ownNetwork(fingerprint: Fingerprint, choices: PlanChoices, size: Size) {
  const { labels, spacingMm = chooseSpacing(fingerprint, size) } = choices;
  const wanted = choices.patchVoxels ?? shrinkTo(medianSize(fingerprint, spacingMm), spacingMm, size.voxels);
  const { strides, multiple } = layOut(spacingMm, wanted, size.voxels > 64 ** 3 ? 6 : 5);
  const width = Math.max(size.width, labels.length > 24 ? 32 : 0);
  return {
    architecture: {
      kind: 'residual-unet',
      features: strides.map((_, level) => width * 2 ** Math.min(level, 2)),
      pools: strides.slice(1).map(reversed),
    },
    preprocessing: {
      ...{ channels: ownChannels(fingerprint), axes: fingerprint.axes, crop: true, spacingMm },
      patchVoxels: toMultiple(wanted, multiple),
    },
  };
}

/** For fine-tuning: keeps the model's architecture and spacing, and its normalisation of known channels. */
function tunedNetwork(fingerprint: Fingerprint, choices: PlanChoices, size: Size, from: Settings) {
  const { description, preprocessing: own } = from;
  const { spacingMm = own.spacingMm } = choices;
  const along = (axes: string, letter: string) =>
    [...axes].findIndex((one) => directionOf(one) === directionOf(letter));
  const scan = medianSize(
    fingerprint,
    perAxis((axis) => spacingMm[along(own.axes, fingerprint.axes[axis])]),
  );
  const most = perAxis((axis) =>
    Math.min(own.patchVoxels[axis], scan[along(fingerprint.axes, own.axes[axis])]),
  );
  // At least two voxels a side at the deepest level, since normalising a single voxel gives 0.
  const patch = toMultiple(shrinkTo(most, spacingMm, size.voxels), reversed(description.multiple), 2);
  const planned = ownChannels(fingerprint);
  const known = sourceChannels(
    channelNames(own),
    planned.map(({ name }) => name),
  );
  return {
    architecture: { ...description.architecture!, inputChannels: undefined, classes: undefined },
    preprocessing: {
      ...{ ...own, spacingMm, regions: undefined },
      channels: planned.map((channel, i) => ({ ...(own.channels[known[i]] ?? channel), name: channel.name })),
      patchVoxels: perAxis((axis) => Math.min(own.patchVoxels[axis], patch[axis])),
    },
  };
}

const batchSize = 2;

export function defaultPlan(
  fingerprint: Fingerprint,
  choices: PlanChoices,
  size: Size,
  from?: Settings,
): Plan {
  const { architecture, preprocessing } = from
    ? tunedNetwork(fingerprint, choices, size, from)
    : ownNetwork(fingerprint, choices, size);
  const cases = fingerprint.sizes.length;
  const duration = 100 * Math.round(clamp(10 * Math.sqrt(cases), 20, 200) / (from ? 2 : 1));
  const { steps = duration } = choices;
  const patchesToCover = Math.max(
    1,
    product(medianSize(fingerprint, preprocessing.spacingMm)) / product(preprocessing.patchVoxels),
  );
  const passes = (steps * batchSize) / (cases * patchesToCover);
  const { mirrorAxes, augmentation } = defaultAugmentation(fingerprint, preprocessing, { steps, passes });
  return {
    architecture,
    preprocessing: { ...preprocessing, mirrorAxes },
    training: {
      ...{
        duration,
        durationUnit: 'steps',
        optimiser: 'muon',
        rate: from ? 0.002 : 0.01,
        schedule: 'cosine',
      },
      ...{ weightDecay: 0.05, batchSize, foregroundShare: 0.6, augmentation: { ...augmentation } },
      // A few validation cases are too noisy to pick better weights than those at the end of the schedule.
      validation: { keep: 'last' },
    },
  };
}
