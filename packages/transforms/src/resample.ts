import * as tf from '@tensorflow/tfjs-core';
import { interpolateAxis, resampleAffine, sampleTrilinear, volumeToTensor } from '@tomokit/ops3d';
import { checkNumbers, takeValues } from '@tomokit/ops3d/internal';
import { affinePositions } from '@tomokit/ops3d/kernels';
import {
  type Grid,
  type TaskOptions,
  type Vec3,
  type Volume,
  TomokitError,
  cropVolume,
  multiplyAffines,
  perAxis,
  reportProgress,
  scalingAffine,
  valueRange,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { checkVolume, clamp, reach, wrongArgument } from '@tomokit/volume/internal';
import { sampleSpline, splineReach, splineWeight, weighAxis } from './cubic-spline.js';
import {
  type Order,
  type ResampleTarget,
  checkedGrid,
  indexAffine,
  ordersOf,
  targetPositions,
} from './target.js';

/** The options of `resampleVolume`. */
export interface ResampleOptions extends ResampleTarget, TaskOptions {
  /** For all axes, or for x, y and z. Default 1. */
  readonly order?: Order | readonly [Order, Order, Order];
  /**
   * Clips the overshoot of order 3 to the volume's range. If one axis has order 0, each slice across that
   * axis is clipped to its own range, as in nnU-Net. Default true.
   */
  readonly clip?: boolean;
  /** The value of a `grid`'s voxels that lie beyond the volume. Default `edge`: that of the nearest face. */
  readonly outside?: 'edge' | number;
  /** How many slices of the result the backend gets at once. Default: some 8 million voxels. */
  readonly slabSlices?: number;
}

/** The box of the volume that a slab reads, and its first voxel. */
function readPart(volume: Volume, slab: Grid, orders: readonly Order[]): { part: Volume; start: Vec3 } {
  const box = reach(slab.size, indexAffine(volume, slab));
  const within = (index: number, side: number, axis: number): number =>
    clamp(index + (orders[axis] === 3 ? side * splineReach : 0), 0, volume.size[axis] - 1);
  const start = perAxis((axis) => within(Math.floor(box[axis][0]), -1, axis));
  const size = perAxis((axis) => within(Math.ceil(box[axis][1]), 1, axis) + 1 - start[axis]);
  const slice = volume.size[0] * volume.size[1];
  if (size[0] * size[1] < slice) return { part: cropVolume(volume, { start, size }), start };
  const affine = multiplyAffines(volume.affine, scalingAffine([1, 1, 1], start));
  const data = volume.data.subarray(slice * start[2], slice * (start[2] + size[2]));
  return { part: volumeOn({ size, affine }, data), start };
}

/** Shrinking comes first and enlarging last. Reading along x is the slowest, so it is done in between. */
function readAxisByAxis(part: Volume, positions: Float64Array[], orders: readonly Order[]): tf.Tensor {
  const growth = (axis: number): number => (axis === 0 ? 1 : positions[axis].length / part.size[axis]);
  const moves = (axis: number): boolean =>
    positions[axis].length !== part.size[axis] || positions[axis].some((position, i) => position !== i);
  return [0, 1, 2]
    .sort((a, b) => growth(a) - growth(b))
    .filter(moves)
    .reduce<tf.Tensor>((input, axis) => {
      const output = tf.tidy(() =>
        orders[axis] === 3
          ? weighAxis(input, positions[axis], 2 - axis, splineWeight)
          : interpolateAxis(input, positions[axis], { axis: 2 - axis }),
      );
      input.dispose();
      return output;
    }, volumeToTensor(part));
}

function readObliquely(part: Volume, slab: Grid, order: Order): tf.Tensor {
  const [voxels, affine] = [volumeToTensor(part), indexAffine(part, slab)];
  if (order === 1) return resampleAffine(voxels, { affine, size: slab.size, outside: 'clamp' });
  const positions = affinePositions(affine, slab.size);
  if (order === 3) return sampleSpline(voxels, positions);
  return sampleTrilinear(voxels, tf.floor(tf.add(positions, 0.5 + 1e-4)), { outside: 'clamp' });
}

/** The least and the greatest value of each slice across an axis. */
function sliceRanges({ data, size: [nx, ny, nz], size }: Volume, axis: number): Float32Array[] {
  const [lows, highs] = [Infinity, -Infinity].map((value) => new Float32Array(size[axis]).fill(value));
  const row = new Float32Array(nx);
  const step = +(axis === 0);
  for (let line = 0; line < ny * nz; line++) {
    row.set(data.subarray(line * nx, (line + 1) * nx));
    for (let x = 0, slice = [0, line % ny, Math.floor(line / ny)][axis]; x < nx; x++, slice += step) {
      if (row[x] < lows[slice]) lows[slice] = row[x];
      if (row[x] > highs[slice]) highs[slice] = row[x];
    }
  }
  return [lows, highs];
}

/** Gives the function that takes a spline's overshoot off a slab, whose voxels read `positions`. */
function clipperFor(volume: Volume, orders: readonly Order[]) {
  const axis = orders.indexOf(0);
  if (axis < 0 || axis !== orders.lastIndexOf(0)) {
    const [low, high] = valueRange(volume.data);
    return (values: tf.Tensor) => tf.minimum(tf.maximum(values, low), high);
  }
  const ranges = sliceRanges(volume, axis);
  return (values: tf.Tensor, positions: Float64Array[]) => {
    const shape = [1, 1, 1, 1].with(2 - axis, positions[axis].length);
    const [low, high] = ranges.map((ends) =>
      tf.tensor(
        Float32Array.from(positions[axis], (slice) => ends[slice]),
        shape,
      ),
    );
    return tf.minimum(tf.maximum(values, low), high);
  };
}

function fillOutside(values: Float32Array, slab: Grid, volume: Grid, fill: number): void {
  const m = indexAffine(volume, slab);
  const [nx, ny, nz] = slab.size;
  for (let z = 0, at = 0; z < nz; z++)
    for (let y = 0; y < ny; y++)
      for (let x = 0; x < nx; x++, at++)
        for (let axis = 0, row = 0; axis < 3; axis++, row += 4) {
          const index = m[row] * x + m[row + 1] * y + m[row + 2] * z + m[row + 3] + 0.5 + 1e-4;
          if (index < 0 || index >= volume.size[axis]) values[at] = fill;
        }
}

/**
 * As `resampleVolume`, but gives a few slices at a time, with the index of their first voxel, so that you can
 * store them in any type. A backend's memory never shrinks, so it never gets a whole scan.
 */
export async function* resampleSlabs(
  volume: Volume,
  options: ResampleOptions,
): AsyncGenerator<{ values: Float32Array; first: number }, void> {
  checkVolume(volume, 'the volume');
  if ((volume.kind as string) === 'labels')
    throw new TomokitError('bad-argument', 'a label map cannot be interpolated; use resampleLabelMap');
  const grid = checkedGrid(volume, options);
  const { order = 1, clip = true, outside = 'edge' } = options;
  if (outside !== 'edge' && typeof outside !== 'number')
    throw wrongArgument(outside, 'outside', "'edge' or a number");
  checkNumbers({ slabSlices: options.slabSlices ?? 1 }, { least: 1, whole: true });
  const orders = ordersOf(order, [0, 1, 3]);
  const positions = targetPositions(volume, grid, options, orders);
  if (!positions && new Set(orders).size > 1)
    throw new TomokitError('unsupported', "an order for each axis needs a grid with the volume's own axes");
  const clipSlab = clip && orders.includes(3) ? clipperFor(volume, orders) : undefined;
  const [nx, ny, nz] = grid.size;
  // A spline along z reads its neighbours' slices too, so it takes more at once. An oblique one holds many tensors.
  const slabVoxels = positions ? 2 ** (orders[2] === 3 ? 24 : 23) : 2 ** (orders[2] === 1 ? 23 : 20);
  const slices =
    options.slabSlices ?? Math.ceil((nz * slabVoxels) / Math.max(voxelCount(volume), nx * ny * nz));
  for (let z = 0; z < nz; z += slices) {
    await reportProgress(options, { stage: 'resampling', done: z, total: nz });
    const affine = multiplyAffines(grid.affine, scalingAffine([1, 1, 1], [0, 0, z]));
    const slab: Grid = { size: [nx, ny, Math.min(slices, nz - z)], affine };
    const { part, start } = readPart(volume, slab, orders);
    const own = positions?.with(2, positions[2].subarray(z, z + slices));
    const inPart = own?.map((places, axis) => places.map((place) => place - start[axis]));
    const values = await takeValues(
      tf.tidy(() => {
        const read = inPart ? readAxisByAxis(part, inPart, orders) : readObliquely(part, slab, orders[0]);
        return clipSlab?.(read, own!) ?? read;
      }),
    );
    // A backend may hand back the very array that it was given.
    const fresh = values.buffer === volume.data.buffer ? values.slice() : values;
    if (outside !== 'edge') fillOutside(fresh, slab, volume, outside);
    yield { values: fresh, first: nx * ny * z };
  }
  await reportProgress(options, { stage: 'resampling', done: nz, total: nz });
}

/** Resamples a volume to another spacing or size, or onto another grid. There is no anti-aliasing. */
export async function resampleVolume(
  volume: Volume,
  options: ResampleOptions,
): Promise<Volume<Float32Array>> {
  const grid = checkedGrid(volume, options);
  const data = new Float32Array(voxelCount(grid));
  for await (const { values, first } of resampleSlabs(volume, options)) data.set(values, first);
  return volumeOn(grid, data);
}
