import * as tf from '@tensorflow/tfjs-core';
import { defineKernel } from './kernel.js';

/** One row for each 2×2×2 block of a fine grid. */
export function blockRows(fine: tf.Tensor): tf.Tensor {
  const [, , height, width, channels] = fine.shape;
  const blocks = tf.reshape(fine, [-1, 2, height / 2, 2, width / 2, 2 * channels]);
  return tf.reshape(tf.transpose(blocks, [0, 2, 4, 1, 3, 5]), [-1, 8 * channels]);
}

/** The fine grid whose blocks are the rows, one for each voxel of `coarse`. */
export function fromBlockRows(rows: tf.Tensor, coarse: tf.Tensor): tf.Tensor {
  const [batch, depth, height, width] = coarse.shape.slice();
  const blocks = tf.reshape(rows, [batch * depth, height, width, 2, 2, -1]);
  return tf.reshape(tf.transpose(blocks, [0, 3, 1, 4, 2, 5]), [batch, 2 * depth, 2 * height, 2 * width, -1]);
}

/** Each of the eight phases fills one place in every 2×2×2 block, x fastest. */
export const interleave = defineKernel('Ops3dInterleave', ({ phases }: { phases: readonly tf.Tensor[] }) =>
  fromBlockRows(tf.concat([...phases], 4), phases[0]),
);

export const deinterleave = defineKernel('Ops3dDeinterleave', ({ x }: { x: tf.Tensor }) => {
  const shape = x.shape.map((length, axis) => (axis >= 1 && axis <= 3 ? length / 2 : length));
  return tf.split(blockRows(x), 8, 1).map((rows) => tf.reshape(rows, shape));
});
