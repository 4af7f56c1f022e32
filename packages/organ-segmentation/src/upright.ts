import * as tf from '@tensorflow/tfjs-core';
import { resampleAffine, volumeToTensor } from '@tomokit/ops3d';
import {
  type Affine,
  type Grid,
  type TaskOptions,
  TomokitError,
  type Vec3,
  type Volume,
  applyAffine,
  cropVolume,
  invertAffine,
  multiplyAffines,
  perAxis,
  reportProgress,
  scalingAffine,
  spacingMm,
  valueRange,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { cornerGapMm } from '@tomokit/volume/internal';

const slabSlices = 16;
const maxVoxels = 2 ** 30;

/** Refuses a grid of more than 2³⁰ voxels. */
export function checkVoxelCount(grid: Pick<Grid, 'size'>, advice: string): void {
  if (voxelCount(grid) <= maxVoxels) return;
  throw new TomokitError('too-large', `a grid of ${grid.size.join('×')} has over 2³⁰ voxels: ${advice}`);
}

/** The range, along each axis, of where `affine` puts the voxel centres of a box. */
export function reach(size: Vec3, affine: Affine): [low: number, high: number][] {
  const corners = Array.from({ length: 8 }, (_, bits) =>
    applyAffine(
      affine,
      perAxis((axis) => ((bits >> axis) & 1) * (size[axis] - 1)),
    ),
  );
  return size.map((_, axis) => valueRange(corners.map((corner) => corner[axis])));
}

/** A grid along the world's axes that holds this one, or itself if its tilt is within half a voxel. */
export function uprightGrid(grid: Grid): Grid {
  const { size, affine } = grid;
  const spacing = spacingMm(affine);
  const untilted = scalingAffine(spacing, applyAffine(affine, [0, 0, 0]));
  if (cornerGapMm(size, affine, untilted) <= Math.min(...spacing) / 2) return grid;
  const box = reach(size, affine);
  return {
    size: perAxis((axis) => Math.round((box[axis][1] - box[axis][0]) / spacing[axis]) + 1),
    affine: scalingAffine(
      spacing,
      perAxis((axis) => box[axis][0]),
    ),
  };
}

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
): Promise<void> {
  const [nx, ny, nz] = grid.size;
  for (let z = 0; z < nz; z += slabSlices) {
    await reportProgress(task, { stage: 'resampling', done: z, total: nz });
    const affine = multiplyAffines(grid.affine, scalingAffine([1, 1, 1], [0, 0, z]));
    write(await resampleSlab(scan, { size: [nx, ny, Math.min(slabSlices, nz - z)], affine }), nx * ny * z);
  }
  await reportProgress(task, { stage: 'resampling', done: nz, total: nz });
}

/** Resamples an oblique scan, given in its closest RAS order, onto the world's axes; gives any other back. */
export async function makeUpright(scan: Volume, task: TaskOptions): Promise<Volume> {
  const grid = uprightGrid(scan);
  if (grid === scan) return scan;
  checkVoxelCount(grid, 'crop the oblique scan');
  const data = new Float32Array(voxelCount(grid));
  await resampleInSlabs(scan, grid, (values, first) => data.set(values, first), task);
  return volumeOn(grid, data);
}
