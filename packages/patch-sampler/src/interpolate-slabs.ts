import * as tf from '@tensorflow/tfjs-core';
import { interpolateAxis } from '@tomokit/ops3d';
import { TomokitError, type Vec3 } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import type { Slab } from './predict-slabs.js';

/** The options of `interpolateSlabs`. */
export interface InterpolateSlabsOptions {
  /** A linear map of each voxel's channels, such as a last layer. It runs before x and y are resampled. */
  readonly finish?: (values: tf.Tensor4D) => tf.Tensor4D;
}

const valuesAtOnce = 2 ** 22;

/** Reads an axis of [z, y, x, channels] at `positions`, unless those are its own voxels. */
const readAxis = (values: tf.Tensor4D, positions: Float64Array, axis: number): tf.Tensor4D =>
  positions.length === values.shape[axis] && positions.every((position, i) => position === i)
    ? values
    : interpolateAxis(values, positions, { axis });

/**
 * Resamples the slabs of a volume of `size` linearly, a few slices at a time. `positions` are the indices to
 * read along x, y and z, and those along z must not decrease. Edges are repeated.
 */
export function interpolateSlabs(
  slabs: AsyncIterable<Slab>,
  size: Vec3,
  positions: readonly ArrayLike<number>[],
  options: InterpolateSlabsOptions = {},
): AsyncGenerator<Slab, void> {
  if (!slabs?.[Symbol.asyncIterator]) throw wrongArgument(slabs, 'the slabs', 'what predictSlabs gives');
  return interpolated(slabs, size, positions, options);
}

async function* interpolated(
  slabs: AsyncIterable<Slab>,
  size: Vec3,
  positions: readonly ArrayLike<number>[],
  { finish = (values) => values }: InterpolateSlabsOptions,
): AsyncGenerator<Slab, void> {
  const [xs, ys, zs] = size.map((length, axis) =>
    Float64Array.from(positions[axis], (position) => Math.min(Math.max(position, 0), length - 1)),
  );
  if (zs.some((position, i) => position < zs[i - 1]))
    throw new TomokitError('bad-argument', 'the positions along z must not fall');
  const area = Math.max(xs.length * ys.length, size[0] * size[1]);
  let [next, slices] = [0, 1];
  /** The last slice of the slab before. */
  let carried: tf.Tensor4D | undefined;

  function* readFrom(values: tf.Tensor4D, first: number): Generator<Slab, void> {
    const last = first + values.shape[0] - 1;
    while (zs[next] <= last) {
      const firstSlice = next;
      while (next < firstSlice + slices && zs[next] <= last) next++;
      const own = zs.slice(firstSlice, next).map((position) => position - first);
      const read = tf.tidy(() =>
        tf.clone(readAxis(readAxis(finish(readAxis(values, own, 0)), xs, 2), ys, 1)),
      );
      slices = Math.ceil(valuesAtOnce / (area * read.shape[3]));
      try {
        yield { firstSlice, values: read };
      } finally {
        read.dispose();
      }
    }
  }

  try {
    for await (const { firstSlice, values } of slabs) {
      if (zs[next] < firstSlice) {
        const before = carried!;
        carried = tf.tidy(() => tf.concat([before, tf.slice(values, 0, 1)]));
        before.dispose();
        yield* readFrom(carried, firstSlice - 1);
      }
      yield* readFrom(values, firstSlice);
      carried?.dispose();
      carried = tf.slice(values, values.shape[0] - 1, 1);
    }
  } finally {
    carried?.dispose();
  }
}
