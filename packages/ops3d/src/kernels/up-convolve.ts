import * as tf from '@tensorflow/tfjs-core';
import { unfoldBlocks } from './interleave.js';
import { defineKernel } from './kernel.js';
import { asRows, product } from './product.js';

/** The kernel of `upConv3d`. */
export const upConvolve = defineKernel(
  'Ops3dUpConvolve',
  ({ x, filter, bias }: { x: tf.Tensor; filter: tf.Tensor; bias?: tf.Tensor }) => {
    const rows = product({ x: asRows(x), weight: asRows(filter), transposeWeight: true });
    const y = unfoldBlocks(tf.reshape(rows, x.shape.with(4, -1)), filter.shape.slice(0, 3));
    return bias ? tf.add(y, bias) : y;
  },
);
