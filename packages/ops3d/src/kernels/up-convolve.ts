import * as tf from '@tensorflow/tfjs-core';
import { blockRows, fromBlockRows } from './interleave.js';
import { defineKernel } from './kernel.js';
import { asRows, product, productWeightGradient } from './product.js';

/** The kernel of `upConv3d`. */
export const upConvolve = defineKernel(
  'Ops3dUpConvolve',
  ({ x, filter, bias }: { x: tf.Tensor; filter: tf.Tensor; bias?: tf.Tensor }) => {
    const rows = product({ x: asRows(x), weight: asRows(filter), transposeWeight: true });
    const y = fromBlockRows(rows, x);
    return bias ? tf.add(y, bias) : y;
  },
);

/** The gradient of `upConvolve` for its input. */
export const upConvolveInputGradient = defineKernel(
  'Ops3dUpConvolveInputGradient',
  ({ dy, filter }: { dy: tf.Tensor; filter: tf.Tensor }) => {
    const [batch, depth, height, width] = dy.shape;
    const rows = product({ x: blockRows(dy), weight: asRows(filter) });
    return tf.reshape(rows, [batch, depth / 2, height / 2, width / 2, -1]);
  },
);

/** The gradient of `upConvolve` for its filter. */
export const upConvolveFilterGradient = defineKernel(
  'Ops3dUpConvolveFilterGradient',
  ({ x, dy }: { x: tf.Tensor; dy: tf.Tensor }) =>
    tf.reshape(productWeightGradient({ x: blockRows(dy), dy: asRows(x) }), [2, 2, 2, dy.shape[4]!, -1]),
);
