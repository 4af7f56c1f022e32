import { countConfusion, dice } from '@tomokit/metrics-kappa';
import {
  applyAffine,
  createLabelMap,
  createVolume,
  multiplyAffines,
  reorientLike,
  scalingAffine,
  voxelCount,
} from '@tomokit/volume';
import { createSegmenter, organPresets } from '../src/index.js';

export const diceOf = (truth, labels, organs) =>
  organs.map((label) => dice(countConfusion(truth, labels), label));

/** The same volume, stored so that its axis a is the old axis `from[a]`, reversed if `flips[a]`. */
export function restore(volume, from, flips) {
  const toOld = scalingAffine([0, 0, 0]);
  from.forEach((old, axis) => {
    toOld[4 * old + axis] = flips[axis] ? -1 : 1;
    toOld[4 * old + 3] = flips[axis] ? volume.size[old] - 1 : 0;
  });
  const size = from.map((old) => volume.size[old]);
  return reorientLike(volume, { size, affine: multiplyAffines(volume.affine, toOld) });
}

export const balls = [
  { centre: [-14, 0, -12], radiusMm: 15, value: 400 },
  { centre: [17, 6, 14], radiusMm: 12, value: 200 },
];

/** Two balls in fat, labelled 1 and 2, on a grid that is centred on the origin and may be turned about x or sheared. */
export function drawBalls({ size = [36, 30, 26], spacing = [2, 2, 3], turn = 0, shear = 0 } = {}) {
  const [c, s] = [Math.cos(turn), Math.sin(turn)];
  const rotation = Float64Array.of(1, 0, 0, 0, 0, c, shear - s, 0, 0, s, c, 0, 0, 0, 0, 1);
  const shift = size.map((length, axis) => ((1 - length) * spacing[axis]) / 2);
  const grid = { size, affine: multiplyAffines(rotation, scalingAffine(spacing, shift)), space: 'RAS' };
  const labels = new Uint8Array(voxelCount(grid)).map((_, i) => {
    const index = [i % size[0], Math.floor(i / size[0]) % size[1], Math.floor(i / (size[0] * size[1]))];
    const [x, y, z] = applyAffine(grid.affine, index);
    return (
      1 + balls.findIndex(({ centre: [a, b, c], radiusMm }) => Math.hypot(x - a, y - b, z - c) < radiusMm)
    );
  });
  const values = Int16Array.from(labels, (label, i) => (label ? balls[label - 1].value : -100) + (i % 23));
  values[0] = -1000;
  return { scan: createVolume(values, grid), labels: createLabelMap(labels, grid) };
}

export const caseOf = (labelled, name = 'balls') => ({ name, load: async () => labelled });

/**
 * `tiny`, on a coarser grid and for fewer steps. Keep its width and rate: in a narrower or hastier network, every
 * ReLU before the output can switch off inside a ball, which then gets no gradient and is never learnt.
 */
export function ballPreset({ architecture, preprocessing, training } = {}) {
  const { tiny } = organPresets;
  return {
    labels: ['background', 'bright', 'dim'],
    architecture: { ...tiny.architecture, gridSize: 8, ...architecture },
    preprocessing: {
      ...tiny.preprocessing,
      surf: { ...tiny.preprocessing.surf, spacingMm: 2 },
      points: 1536,
      unitMm: 80,
      ...preprocessing,
    },
    // The shift covers how far from the middle of a window the balls of a long scan may end up.
    training: { ...tiny.training, stepsForOneScan: 200, shift: 0.05, queries: 1024, ...training },
  };
}

/** The model with organ 2 redefined as a shell round organ 1, where that and the background all but tie. */
export function withShell(model, margin) {
  const weights = structuredClone(model.weights);
  const classes = model.metadata.labels.length;
  for (const { data } of [weights['decoder.output.weight'], weights['decoder.output.bias']])
    for (let row = 0; row < data.length; row += classes) data[row + 2] = (data[row] + data[row + 1]) / 2;
  weights['decoder.output.bias'].data[2] += margin;
  return { ...model, weights };
}

const smallBaselines = {
  'unet-2d': { patchVoxels: [24, 20, 8], marginVoxels: [2, 2, 1], training: { batchSize: 4 } },
  'unet-3d': { patchVoxels: [24, 20, 12], marginVoxels: [2, 2, 2] },
  impulse: { patchVoxels: [24, 20, 20], marginVoxels: [2, 2, 2], training: { queries: 1024 } },
};
export const baselineKinds = Object.keys(smallBaselines);

/** A baseline's tiny preset, cut down to the balls. They do not fit in one of its patches. */
export function baselinePreset(kind, change = {}) {
  const { architecture, preprocessing, training } = organPresets[`${kind}-tiny`];
  const { training: own, ...patch } = smallBaselines[kind];
  return {
    labels: ['background', 'bright', 'dim'],
    architecture: { ...architecture, width: kind === 'impulse' ? 16 : 8, levels: 2, ...change.architecture },
    preprocessing: {
      ...preprocessing,
      clamp: [-200, 500],
      spacingMm: [3, 3, 3],
      ...patch,
      ...change.preprocessing,
    },
    training: { ...training, stepsForOneScan: 100, rate: 1e-2, shiftMm: 3, ...own, ...change.training },
  };
}

/** `default`, cut down to the balls. */
export function implicitPreset(change = {}) {
  const { architecture, preprocessing, training } = organPresets.default;
  return {
    labels: ['background', 'bright', 'dim'],
    architecture: { ...architecture, width: 8, levels: 2, ...change.architecture },
    preprocessing: {
      ...preprocessing,
      clamp: [-200, 500],
      patchVoxels: [20, 16, 16],
      ...change.preprocessing,
    },
    training: {
      ...training,
      stepsForOneScan: 150,
      rate: 1e-2,
      shiftMm: 4,
      queries: 1024,
      augmentation: { ...training.augmentation, displacementMm: 2, intensity: 0.5, ...change.augmentation },
    },
  };
}

export function presetFor(network) {
  if (network === 'implicit-unet') return implicitPreset();
  return network === 'sconet' ? ballPreset() : baselinePreset(network);
}
export const networks = ['sconet', 'implicit-unet', ...baselineKinds];

export async function segmentOnce(model, scan, options) {
  const segmenter = createSegmenter(model);
  return segmenter.segment(scan, options).finally(() => segmenter.dispose());
}
