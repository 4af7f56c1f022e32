// A renderer that shares no method with @tomokit/phantoms: blood fades along its path and towards the wall,
// truncated k-space blurs and rings, and the noise is white.
import { drawNormal, drawUniform, volumeOn, withSpacing } from '@tomokit/volume';
import { layersOf, listVoxels, sac, spread } from './mask-voxels.js';
import { tileTissue } from './real-head.js';

const sincLobes = 4;

/** How many voxels blood has travelled from its tree's lowest one. In a sac each counts `lingering` times. */
function agesOf(mask, voxels, lingering) {
  const ages = new Map();
  for (const inlet of voxels) {
    if (ages.has(inlet)) continue;
    ages.set(inlet, 0);
    spread(mask, ages, [inlet], (age, voxel) => age + (mask.data[voxel] === sac ? lingering : 1));
  }
  return ages;
}

const sinc = (x) => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));

/** Resamples an axis of `from` voxels, `stride` apart, to `to`, keeping `share` of the new grid's frequencies. */
function bandLimit(values, { from, to, stride, share }) {
  const taps = Array.from({ length: from }, (_, source) => {
    const middle = ((source + 0.5) * to) / from - 0.5;
    const first = Math.max(0, Math.ceil(middle - sincLobes / share));
    const last = Math.min(to - 1, Math.floor(middle + sincLobes / share));
    const weights = Array.from({ length: last - first + 1 }, (_, n) => {
      const x = (first + n - middle) * share;
      return (sinc(x) * sinc(x / sincLobes) * share * to) / from;
    });
    return { first, weights };
  });
  const result = new Float32Array((values.length / from) * to);
  for (let i = 0; i < values.length; i++) {
    if (values[i] === 0) continue;
    const line = Math.floor(i / stride);
    const { first, weights } = taps[line % from];
    const start = (Math.floor(line / from) * to + first) * stride + (i % stride);
    for (let n = 0; n < weights.length; n++) result[start + n * stride] += weights[n] * values[i];
  }
  return result;
}

/** An angiogram of an artery mask whose z runs upwards, on real `tissue` in which brain is 1. */
export function renderBandLimited(mask, random, tissue) {
  const between = (low, high) => drawUniform(random, low, high);
  const inPlaneMm = between(0.35, 0.55);
  const grid = withSpacing(mask, [inPlaneMm, inPlaneMm, between(0.5, 0.8)]);
  const [contrast, wallSignal, fadeVoxels] = [between(3.5, 7), between(0.5, 0.9), between(800, 2500)];
  const voxels = listVoxels(mask);
  const [layers, ages] = [layersOf(mask, voxels), agesOf(mask, voxels, between(5, 25))];
  let blood = new Float32Array(mask.data.length);
  for (const voxel of voxels) {
    const profile = wallSignal + (1 - wallSignal) * Math.min(1, (layers.get(voxel) - 1) / 3);
    blood[voxel] = contrast * profile * Math.exp(-ages.get(voxel) / fadeVoxels);
  }
  for (let axis = 0, stride = 1; axis < 3; stride *= grid.size[axis++])
    blood = bandLimit(blood, { from: mask.size[axis], to: grid.size[axis], stride, share: between(0.6, 1) });

  const noise = between(0.04, 0.14);
  const data = tileTissue(tissue, grid, random).map(
    (value, i) =>
      100 *
      Math.sqrt((value + blood[i] + noise * drawNormal(random)) ** 2 + (noise * drawNormal(random)) ** 2),
  );
  return volumeOn(grid, new Int16Array(data));
}
