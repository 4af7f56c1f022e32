import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { checkOptions, wrongArgument } from '@tomokit/volume/internal';

/** Throws unless `tensor` is a `tf.Tensor` that has not been disposed. */
export function checkTensor(what: string, tensor: tf.Tensor): void {
  if (!(tensor instanceof tf.Tensor))
    throw wrongArgument(tensor, what, 'a tf.Tensor', {
      tensor: 'a symbolic one has no values, so call this inside a custom layer',
    });
  if (tensor.isDisposed) throw new TomokitError('bad-argument', `${what} was disposed`);
}

/** Also refuses a tensor passed in place of `{ bias }`, which would otherwise be silently ignored. */
export function checkFusedOptions(options: object): void {
  if (options instanceof tf.Tensor) throw wrongArgument(options, 'the options', 'an object such as { bias }');
  checkOptions(options, '{ bias }');
}

/** Throws unless `tensor` has the given shape, in which a name stands for any length. */
export function checkShape(what: string, tensor: tf.Tensor, expected: readonly (number | string)[]): void {
  checkTensor(what, tensor);
  const fits = (length: number, axis: number): boolean =>
    typeof expected[axis] === 'string' ? length > 0 : length === expected[axis];
  if (tensor.rank !== expected.length || !tensor.shape.every(fits)) {
    throw new TomokitError(
      'bad-argument',
      `${what} has shape [${tensor.shape.join(', ')}], not [${expected.join(', ')}]`,
    );
  }
}

/** Throws unless `x` is a batch of volumes with at least these sides. */
export function checkVolumes(what: string, x: tf.Tensor, sides: readonly number[] = []): void {
  checkShape(what, x, ['batch', 'z', 'y', 'x', 'channels']);
  if (sides.some((side, axis) => x.shape[axis + 1] < side)) {
    throw new TomokitError(
      'bad-argument',
      `${what} needs sides of ${sides.join('×')} or more, not [${x.shape.join(', ')}]`,
    );
  }
}

export function channelsOf(x: tf.Tensor): number {
  return x.shape[x.rank - 1];
}
