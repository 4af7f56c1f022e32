import * as tf from '@tensorflow/tfjs-core';
import {
  type Grid,
  type TaskOptions,
  type Volume,
  cropVolume,
  invertAffine,
  multiplyAffines,
  perAxis,
  reportProgress,
  scalingAffine,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { reach } from '@tomokit/volume/internal';
import { volumeToTensor } from './plain-data.js';
import { resampleAffine } from './trilinear.js';

async function resampleSlab(scan: Volume, slab: Grid): Promise<Float32Array> {
  const box = reach(slab.size, multiplyAffines(invertAffine(scan.affine), slab.affine));
  const within = (index: number, axis: number): number => Math.min(Math.max(index, 0), scan.size[axis] - 1);
  const start = perAxis((axis) => within(Math.floor(box[axis][0]), axis));
  const size = perAxis((axis) => within(Math.ceil(box[axis][1]), axis) + 1 - start[axis]);
  const part = cropVolume(scan, { start, size });
  const affine = multiplyAffines(invertAffine(part.affine), slab.affine);
  const values = tf.tidy(() =>
    resampleAffine(volumeToTensor(part), { affine, size: slab.size, outside: 'clamp' }),
  );
  try {
    return await values.data<'float32'>();
  } finally {
    values.dispose();
  }
}

/**
 * Resamples a scan a few slices at a time, and hands each part to `write` with the index of its first voxel.
 * Beyond the scan its border is repeated, since a filling of air would draw contours along the cut.
 */
export async function resampleInSlabs(
  scan: Volume,
  grid: Grid,
  write: (values: Float32Array, first: number) => void,
  task: TaskOptions,
  slabSlices = 16,
): Promise<void> {
  const [nx, ny, nz] = grid.size;
  for (let z = 0; z < nz; z += slabSlices) {
    await reportProgress(task, { stage: 'resampling', done: z, total: nz });
    const affine = multiplyAffines(grid.affine, scalingAffine([1, 1, 1], [0, 0, z]));
    write(await resampleSlab(scan, { size: [nx, ny, Math.min(slabSlices, nz - z)], affine }), nx * ny * z);
  }
  await reportProgress(task, { stage: 'resampling', done: nz, total: nz });
}

/** Interpolates linearly onto a grid with the same axes. A backend's memory never shrinks, so it gets a slab at a time. */
export async function resampleAlongAxes(scan: Volume, grid: Grid): Promise<Volume<Float32Array>> {
  const data = new Float32Array(voxelCount(grid));
  const slices = Math.ceil((grid.size[2] * 2 ** 23) / Math.max(voxelCount(scan), data.length));
  await resampleInSlabs(scan, grid, (values, first) => data.set(values, first), {}, slices);
  return volumeOn(grid, data);
}
