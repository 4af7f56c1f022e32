// nnU-Net's 3d_fullres plan and recipe (Isensee et al., Nature Methods 18, 2021), for its 8 GB target.
import type { NnUNetConfig } from '@tomokit/networks';
import { nnUnetAugmentation } from '@tomokit/transforms';
import { type Vec3, percentiles, perAxis } from '@tomokit/volume';
import { roundHalfToEven } from '@tomokit/volume/internal';
import type { SlidingWindowPreprocessing } from '../sliding-window/config.js';
import { type Fingerprint, medianOf } from './fingerprint.js';
import { type Layout, type Plan, type PlanChoices, mirroring, product, reversed } from './plan-parts.js';
import { namesSide } from './sides.js';

/** nnU-Net's memory budget: the most feature-map values for one patch, at a batch size of two. */
const mostOutputs = 560e6;
const shortestSide = 4;

/** The median, but an axis that is much coarser and shorter than both others takes its tenth percentile. */
export function targetSpacing({ spacingsMm, sizes }: Fingerprint): Vec3 {
  const [spacing, size] = [medianOf(spacingsMm), medianOf(sizes)];
  const coarse = spacing.lastIndexOf(Math.max(...spacing));
  const finer = Math.max(...spacing.toSpliced(coarse, 1));
  if (spacing[coarse] <= 3 * finer || 3 * size[coarse] >= Math.min(...size.toSpliced(coarse, 1)))
    return spacing;
  const [tenth] = percentiles(
    Float64Array.from(spacingsMm, (one) => one[coarse]),
    [10],
  );
  return perAxis((axis) => (axis !== coarse ? spacing[axis] : tenth < finer ? finer + 1e-5 : tenth));
}

export const medianSize = ({ sizes, spacingsMm }: Fingerprint, spacing: Vec3): Vec3 =>
  medianOf(
    sizes.map((size, i) =>
      perAxis((axis) => roundHalfToEven((spacingsMm[i][axis] / spacing[axis]) * size[axis])),
    ),
  );

export function channelsOf({ channels, croppedShare }: Fingerprint): SlidingWindowPreprocessing['channels'] {
  return channels.map(({ name, isCt, range: clip, mean, deviation }) => {
    // A label of one value, such as a thresholded one, would clip the whole scan to it.
    if (isCt && deviation > 0) return { name, normalisation: { method: 'z-score', clip, mean, deviation } };
    if (/^nonorm$/i.test(name)) return { name, normalisation: { method: 'none' } };
    if (/^rescale_to_0_1$/i.test(name)) return { name, normalisation: { method: 'rescale' } };
    if (/^rgb_to_0_1$/i.test(name))
      return { name, normalisation: { method: 'z-score', mean: 0, deviation: 255 } };
    return { name, normalisation: { method: 'z-score', ...(croppedShare < 0.75 && { masked: true }) } };
  });
}

/** Plans the stages by pooling the finest axes until they are short, and rounds the patch up to fit. */
export function layOut(spacingMm: Vec3, patch: Vec3, mostStages = Infinity): Layout {
  let [spacing, size, kernel] = [spacingMm, patch, perAxis(() => 1)];
  const [strides, kernels] = [[perAxis(() => 1)], [] as Vec3[]];
  while (strides.length < mostStages) {
    const long = [0, 1, 2].filter((axis) => size[axis] >= 2 * shortestSide);
    const halved = long.filter((axis) => spacing[axis] / Math.min(...long.map((one) => spacing[one])) < 2);
    if (halved.length === 0 || (halved.length === 1 && size[halved[0]] < 3 * shortestSide)) break;
    const stride = perAxis((axis) => (halved.includes(axis) ? 2 : 1));
    kernels.push((kernel = perAxis((axis) => (spacing[axis] / Math.min(...spacing) < 2 ? 3 : kernel[axis]))));
    strides.push(stride);
    spacing = perAxis((axis) => spacing[axis] * stride[axis]);
    size = perAxis((axis) => Math.ceil(size[axis] / stride[axis]));
  }
  const multiple = perAxis((axis) => product(strides.map((stride) => stride[axis])));
  const patchVoxels = perAxis((axis) => Math.ceil(patch[axis] / multiple[axis]) * multiple[axis]);
  return { strides, kernels: [...kernels, [3, 3, 3]], multiple, patchVoxels };
}

const featuresOf = ({ strides }: Layout) => strides.map((_, stage) => Math.min(32 * 2 ** stage, 320));

function countOutputs(layout: Layout, classes: number): number {
  let voxels = product(layout.patchVoxels);
  return featuresOf(layout).reduce((sum, features, stage, { length }) => {
    voxels /= product(layout.strides[stage]);
    // Two encoder convolutions; every stage but the last also has a transposed one and two in the decoder.
    return sum + voxels * features * (stage < length - 1 ? 5 : 2);
  }, voxels * classes);
}

function fitPatch(spacing: Vec3, size: Vec3, classes: number): Layout {
  const sideMm = 256 * Math.cbrt(product(spacing));
  let layout = layOut(
    spacing,
    perAxis((axis) => Math.min(roundHalfToEven(sideMm / spacing[axis]), size[axis])),
  );
  while (countOutputs(layout, classes) > mostOutputs) {
    const { patchVoxels, multiple } = layout;
    const shares = patchVoxels.map((side, axis) => side / size[axis]);
    const longest = shares.indexOf(Math.max(...shares));
    const less = (by: Vec3) => perAxis((axis) => patchVoxels[axis] - (axis === longest ? by[axis] : 0));
    layout = layOut(spacing, less(layOut(spacing, less(multiple)).multiple));
  }
  return layout;
}

/** nnU-Net pools its Dice score over the batch when it would also plan a 3d_lowres. */
function hasLowResolution(spacingMm: Vec3, size: Vec3, classes: number): boolean {
  let [spacing, shape] = [spacingMm, size];
  while (product(fitPatch(spacing, shape, classes).patchVoxels) < product(shape) / 4) {
    const isFine = spacing.map((mm) => Math.max(...spacing) / mm > 2);
    spacing = perAxis((axis) => spacing[axis] * (isFine[axis] || !isFine.includes(true) ? 1.03 : 1));
    shape = perAxis((axis) => roundHalfToEven((spacingMm[axis] / spacing[axis]) * size[axis]));
  }
  return product(size) >= 2 * product(shape);
}

export function nnUnetPlan(fingerprint: Fingerprint, choices: PlanChoices): Plan {
  const own = targetSpacing(fingerprint);
  // The coarsest axis becomes z.
  const coarse = own.lastIndexOf(Math.max(...own));
  const order = [...[0, 1, 2].filter((axis) => axis !== coarse), coarse];
  const turn = (values: Vec3) => perAxis((axis) => values[order[axis]]);
  const axes = order.map((axis) => fingerprint.axes[axis]).join('');
  const spacingMm = choices.spacingMm ?? turn(own);
  const size = turn(
    medianSize(
      fingerprint,
      perAxis((axis) => spacingMm[order.indexOf(axis)]),
    ),
  );
  const classes = choices.labels.length;
  const layout = choices.patchVoxels
    ? layOut(spacingMm, choices.patchVoxels)
    : fitPatch(spacingMm, size, classes);
  const { patchVoxels } = layout;
  const fitting = roundHalfToEven((2 * mostOutputs) / countOutputs(layout, classes));
  const covering = roundHalfToEven((0.05 * fingerprint.sizes.length * product(size)) / product(patchVoxels));
  const features = featuresOf(layout);
  const architecture: Omit<NnUNetConfig, 'inputChannels' | 'classes'> = {
    kind: 'plain-conv-unet',
    features,
    kernels: layout.kernels.map(reversed),
    strides: layout.strides.map(reversed),
    encoderDepths: features.map(() => 2),
    decoderDepths: features.slice(1).map(() => 2),
    deepSupervision: true,
  };
  const hasSides = choices.labels.some(namesSide);
  const { mirrorAxes, mirror } = mirroring(axes, (direction) => direction > 0 || !hasSides);
  return {
    architecture,
    preprocessing: {
      channels: channelsOf(fingerprint),
      axes,
      crop: true,
      spacingMm,
      order: 3,
      patchVoxels,
      mirrorAxes,
    },
    training: {
      ...{
        duration: 250_000,
        durationUnit: 'steps',
        optimiser: 'sgd',
        rate: 0.01,
        schedule: 'poly',
        weightDecay: 3e-5,
      },
      batchSize: Math.max(2, Math.min(fitting, covering)),
      dice: hasLowResolution(spacingMm, size, classes) ? 'batch' : 'sample',
      augmentation: { ...nnUnetAugmentation(patchVoxels), mirror },
      validation: { holdOut: false, keep: 'last' },
    },
  };
}
