import type * as tf from '@tensorflow/tfjs-core';
import { type Affine, TomokitError, type Vec3 } from '@tomokit/volume';
import { asRows } from './kernels/product.js';
import { type Outside, affinePositions, resample, sample, sampleGradient } from './kernels/sample.js';
import { checkShape } from './shapes.js';
import { withGradient } from './tape.js';

const gridShape = ['z', 'y', 'x', 'channels'];

/**
 * Reads a grid of [z, y, x, channels] at `positions` of [count, 3]: continuous voxel indices, in the order
 * x, y, z. The gradient is for the grid only.
 */
export function sampleTrilinear(
  grid: tf.Tensor,
  positions: tf.Tensor,
  { outside }: { outside: Outside },
): tf.Tensor2D {
  checkShape('the grid', grid, gridShape);
  checkShape('the list of positions', positions, ['count', 3]);
  return withGradient('sampleTrilinear', [grid, positions], () => ({
    value: sample({ grid, positions, outside }) as tf.Tensor2D,
    saved: [positions],
    backward: (dy, [positions]) => [() => sampleGradient({ dy, positions, gridShape: grid.shape, outside })],
  }));
}

export interface ResampleOptions {
  /** From an output voxel's index to the continuous index that it reads. */
  readonly affine: Affine;
  /** Of the output, as x, y, z. */
  readonly size: Vec3;
  readonly outside: Outside;
}

/** Reads a grid of [z, y, x, channels] trilinearly onto another. */
export function resampleAffine(grid: tf.Tensor, { affine, size, outside }: ResampleOptions): tf.Tensor4D {
  checkShape('the grid', grid, gridShape);
  if (!size.every((length) => Number.isInteger(length) && length > 0)) {
    throw new TomokitError('bad-argument', `a size is three positive whole numbers, not ${size.join('×')}`);
  }
  return withGradient('resampleAffine', [grid], () => ({
    value: resample({ grid, affine, size, outside }) as tf.Tensor4D,
    backward: (dy) => [
      () =>
        sampleGradient({
          dy: asRows(dy),
          positions: affinePositions(affine, size),
          gridShape: grid.shape,
          outside,
        }),
    ],
  }));
}
