import * as tf from '@tensorflow/tfjs-core';
import { defineKernel } from './kernel.js';
import { asRows, product, productWeightGradient } from './product.js';

/** One row for each 2×2×2 block of a fine grid. */
function blockRows(fine: tf.Tensor): tf.Tensor {
  const [, , height, width, channels] = fine.shape;
  const blocks = tf.reshape(fine, [-1, 2, height / 2, 2, width / 2, 2 * channels]);
  return tf.reshape(tf.transpose(blocks, [0, 2, 4, 1, 3, 5]), [-1, 8 * channels]);
}

export const upConvolve = defineKernel(
  'Ops3dUpConvolve',
  ({ x, filter, bias }: { x: tf.Tensor; filter: tf.Tensor; bias?: tf.Tensor }) => {
    const [batch, depth, height, width] = x.shape;
    const rows = product({ x: asRows(x), weight: asRows(filter), transposeWeight: true });
    const blocks = tf.reshape(rows, [batch * depth, height, width, 2, 2, -1]);
    const y = tf.reshape(tf.transpose(blocks, [0, 3, 1, 4, 2, 5]), [
      batch,
      2 * depth,
      2 * height,
      2 * width,
      -1,
    ]);
    return bias ? tf.add(y, bias) : y;
  },
);

export const upConvolveInputGradient = defineKernel(
  'Ops3dUpConvolveInputGradient',
  ({ dy, filter }: { dy: tf.Tensor; filter: tf.Tensor }) => {
    const [batch, depth, height, width] = dy.shape;
    const rows = product({ x: blockRows(dy), weight: asRows(filter) });
    return tf.reshape(rows, [batch, depth / 2, height / 2, width / 2, -1]);
  },
);

export const upConvolveFilterGradient = defineKernel(
  'Ops3dUpConvolveFilterGradient',
  ({ x, dy }: { x: tf.Tensor; dy: tf.Tensor }) =>
    tf.reshape(productWeightGradient({ x: blockRows(dy), dy: asRows(x) }), [2, 2, 2, dy.shape[4]!, -1]),
);
