import * as tf from '@tensorflow/tfjs-core';

/** The zeros before and after z, y and x. A negative number leaves voxels out instead. */
export type Padding = readonly (readonly [before: number, after: number])[];

/** Pads a batch of volumes with zeros, and crops it where the padding is negative. */
export function padded(x: tf.Tensor, padding: Padding): tf.Tensor {
  const zeros = padding.map(([before, after]): [number, number] => [Math.max(before, 0), Math.max(after, 0)]);
  const grown = zeros.flat().some(Boolean) ? tf.pad(x, [[0, 0], ...zeros, [0, 0]]) : x;
  // Stock backends slice quickly only up to rank 4.
  return padding.reduce((cut, [before, after], i) => {
    if (before >= 0 && after >= 0) return cut;
    const length = x.shape[i + 1] + before + after;
    const lines = tf.reshape(cut, [tf.util.sizeFromShape(cut.shape.slice(0, i + 1)), cut.shape[i + 1], -1]);
    const kept = tf.slice(lines, [0, Math.max(-before, 0), 0], [-1, length, -1]);
    return tf.reshape(kept, cut.shape.with(i + 1, length));
  }, grown);
}

/** Cuts or pads the far end of each side to that of `shape`. */
export const resized = (x: tf.Tensor, shape: readonly number[]): tf.Tensor =>
  padded(
    x,
    [1, 2, 3].map((axis) => [0, shape[axis] - x.shape[axis]]),
  );
