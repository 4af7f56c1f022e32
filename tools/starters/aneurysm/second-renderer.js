// A renderer for validating and testing. It shares no method or code with @tomokit/phantoms, which renders for training:
// blood fades along its path and towards the wall, truncated k-space blurs and rings, and the noise is white.
import { drawNormal, drawUniform, perAxis, spacingMm, volumeOn, withSpacing } from '@tomokit/volume';

const sac = 2;
const sincLobes = 4;

const stepsOf = ({ size: [width, height] }) => [1, -1, width, -width, width * height, -width * height];

export function listVoxels({ data }) {
  const voxels = [];
  for (let i = 0; i < data.length; i++) if (data[i]) voxels.push(i);
  return voxels;
}

/** Visits the arteries breadth first from `seeds`, giving each new voxel `next(its neighbour's value, voxel)`. */
function spread(mask, values, seeds, next) {
  const steps = stepsOf(mask);
  for (const voxel of seeds)
    for (const step of steps) {
      if (!mask.data[voxel + step] || values.has(voxel + step)) continue;
      values.set(voxel + step, next(values.get(voxel), voxel + step));
      seeds.push(voxel + step);
    }
}

/** Each artery voxel's layer, from 1 at the wall. */
export function layersOf(mask, voxels) {
  const steps = stepsOf(mask);
  const wall = voxels.filter((voxel) => steps.some((step) => !mask.data[voxel + step]));
  const layers = new Map(wall.map((voxel) => [voxel, 1]));
  spread(mask, layers, wall, (layer) => layer + 1);
  return layers;
}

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

/** For each axis, where each of the grid's voxels lies in the tissue, which is reflected to fill it. */
function tileTissue(tissue, grid) {
  const [own, wanted] = [spacingMm(tissue.affine), spacingMm(grid.affine)];
  return perAxis((axis) => {
    const length = tissue.size[axis];
    return Array.from({ length: grid.size[axis] }, (_, i) => {
      const phase = Math.round((i * wanted[axis]) / own[axis]) % (2 * length);
      return Math.min(phase, 2 * length - 1 - phase);
    });
  });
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

  const [xs, ys, zs] = tileTissue(tissue, grid);
  const [noise, data] = [between(0.04, 0.14), new Int16Array(blood.length)];
  let i = 0;
  for (const z of zs)
    for (const y of ys)
      for (const x of xs) {
        const real = tissue.data[(z * tissue.size[1] + y) * tissue.size[0] + x] + blood[i];
        data[i++] =
          100 * Math.sqrt((real + noise * drawNormal(random)) ** 2 + (noise * drawNormal(random)) ** 2);
      }
  return volumeOn(grid, data);
}
