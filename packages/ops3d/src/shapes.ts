import type * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';

/** Throws unless `tensor` is absent or has the given shape, in which a name stands for any length. */
export function checkShape(
  what: string,
  tensor: tf.Tensor | undefined,
  expected: readonly (number | string)[],
): void {
  if (!tensor) return;
  const fits = (length: number, axis: number): boolean =>
    typeof expected[axis] === 'string' ? length > 0 : length === expected[axis];
  if (tensor.rank !== expected.length || !tensor.shape.every(fits)) {
    throw new TomokitError(
      'bad-argument',
      `${what} has shape [${tensor.shape.join(', ')}], not [${expected.join(', ')}]`,
    );
  }
}

/** Throws unless `x` is a batch of volumes with at least `side` voxels along each axis. */
export function checkVolumes(what: string, x: tf.Tensor, side = 1): void {
  checkShape(what, x, ['batch', 'z', 'y', 'x', 'channels']);
  if (x.shape.slice(1, 4).some((length) => length < side)) {
    throw new TomokitError(
      'bad-argument',
      `${what} needs sides of ${side} or more, not [${x.shape.join(', ')}]`,
    );
  }
}

export function channelsOf(x: tf.Tensor): number {
  return x.shape[x.rank - 1];
}
