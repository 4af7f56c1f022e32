import * as tf from '@tensorflow/tfjs-core';
import { type Affine, TomokitError, type Vec3 } from '@tomokit/volume';
import { checkGrid, checkOptions } from '@tomokit/volume/internal';
import { interpolateAxis } from './along-axis.js';
import { asRows } from './kernels/product.js';
import { type Outside, affinePositions, resample, sample, sampleGradient } from './kernels/sample.js';
import { checkChoice } from './settings.js';
import { checkShape } from './shapes.js';
import { withGradient } from './tape.js';

function checkSampling(grid: tf.Tensor, options: { outside: Outside }): void {
  checkShape('the grid', grid, ['z', 'y', 'x', 'channels']);
  checkOptions(options, '{ outside }');
  checkChoice('outside', options.outside, ['zero', 'clamp']);
}

/**
 * Interpolates a grid of [z, y, x, channels] trilinearly at `positions` of [count, 3]: continuous voxel
 * indices, in the order x, y, z. `residual` is added to the result. No gradient flows to the positions.
 */
export function sampleTrilinear(
  grid: tf.Tensor,
  positions: tf.Tensor,
  options: { outside: Outside; residual?: tf.Tensor },
): tf.Tensor2D {
  checkSampling(grid, options);
  const { outside, residual } = options;
  checkShape('the list of positions', positions, ['count', 3]);
  if (residual) checkShape('the residual', residual, [positions.shape[0], grid.shape[3]!]);
  return withGradient('sampleTrilinear', [grid, residual, positions], () => ({
    value: sample({ grid, positions, outside, residual }) as tf.Tensor2D,
    saved: [positions],
    backward: (dy, [positions]) => [
      () => sampleGradient({ dy, positions, gridShape: grid.shape, outside }),
      () => tf.clone(dy),
    ],
  }));
}

/** The grid that `resampleAffine` fills. */
export interface ResampleOptions {
  /** From an output voxel's index to the continuous index that it reads. */
  readonly affine: Affine;
  /** Of the output, as x, y, z. */
  readonly size: Vec3;
  readonly outside: Outside;
}

/** Whether an affine only scales and shifts each axis. Smaller off-diagonal terms are rounding error. */
const keepsAxes = (affine: Affine): boolean => [1, 2, 4, 6, 8, 9].every((i) => Math.abs(affine[i]) < 1e-10);

/** Three passes with two samples each cost far less than one with eight. */
function resampleAxisByAxis(grid: tf.Tensor, { affine, size }: ResampleOptions): tf.Tensor4D {
  // Shrinking comes first and enlarging last. Reading along x is the slowest, so it is done in between.
  const growth = (axis: number): number => (axis === 0 ? 1 : size[axis] / grid.shape[2 - axis]);
  return [0, 1, 2]
    .sort((a, b) => growth(a) - growth(b))
    .reduce((input, axis) => {
      const positions = new Float64Array(size[axis]).map(
        (_, i) => affine[5 * axis] * i + affine[4 * axis + 3],
      );
      const output = interpolateAxis(input, positions, { axis: 2 - axis });
      if (input !== grid) input.dispose();
      return output;
    }, grid) as tf.Tensor4D;
}

/** Resamples a grid of [z, y, x, channels] through an affine, with trilinear interpolation. */
export function resampleAffine(grid: tf.Tensor, options: ResampleOptions): tf.Tensor4D {
  checkSampling(grid, options);
  const { affine, size, outside } = options;
  checkGrid({ affine, size }, 'the output');
  if (!size.every((length) => Number.isInteger(length) && length > 0)) {
    throw new TomokitError('bad-argument', `a size is three positive whole numbers, not ${size.join('×')}`);
  }
  if (outside === 'clamp' && keepsAxes(affine)) {
    return tf.tidy(() => resampleAxisByAxis(grid, { affine, size, outside }));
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
