// What the baselines see of a scan, in training and prediction alike.
import * as tf from '@tensorflow/tfjs-core';
import { checkVoxelCount } from '@tomokit/segmentation/internal';
import { resampleSlabs } from '@tomokit/transforms';
import { type Grid, type TaskOptions, type Volume, volumeOn, voxelCount, withSpacing } from '@tomokit/volume';
import type { BaselinePreprocessing } from './baselines/settings.js';
import { slabSlices, uprightGrid } from './upright.js';

export const topCode = 255;

/** Resamples a scan in closest RAS order to the network's spacing, with `clamp` scaled to 0 to 255. */
export function scaleScan(
  scan: Volume,
  { clamp, spacingMm }: BaselinePreprocessing,
  listeners: TaskOptions,
): Promise<Volume<Uint8Array>> {
  return codeScan(scan, withSpacing(uprightGrid(scan), spacingMm), clamp, listeners);
}

/** A scan on another grid, with `low` as 0 and `high` as `topCode`. */
export async function codeScan(
  scan: Volume,
  grid: Grid,
  [low, high]: readonly number[],
  { signal, onProgress }: TaskOptions,
): Promise<Volume<Uint8Array>> {
  checkVoxelCount(grid, "crop the scan, or raise the model's spacing");
  const codes = new Uint8ClampedArray(voxelCount(grid));
  for await (const { values, first } of resampleSlabs(scan, { signal, onProgress, grid, slabSlices })) {
    for (let i = 0; i < values.length; i++) codes[first + i] = (topCode * (values[i] - low)) / (high - low);
  }
  return volumeOn(grid, new Uint8Array(codes.buffer));
}

/** Patches of one size as [batch, z, y, x, 1], from −1 to 1. */
export function patchTensor(patches: readonly Volume[]): tf.Tensor5D {
  const [nx, ny, nz] = patches[0].size;
  const values = new Float32Array(patches.length * nx * ny * nz);
  patches.forEach(({ data }, i) => values.set(data, i * data.length));
  for (let i = 0; i < values.length; i++) values[i] = (2 * values[i]) / topCode - 1;
  return tf.tensor5d(values, [patches.length, nz, ny, nx, 1]);
}
