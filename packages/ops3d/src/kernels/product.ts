import * as tf from '@tensorflow/tfjs-core';
import { gate } from './formula.js';
import { defineKernel } from './kernel.js';

/** The arguments of `product`. */
export interface ProductArgs {
  /** [rows, in] */
  readonly x: tf.Tensor;
  /** [in, out], or [out, in] when `transposeWeight` is set. */
  readonly weight: tf.Tensor;
  readonly transposeWeight?: boolean;
  readonly reluInput?: boolean;
  readonly bias?: tf.Tensor;
  readonly residual?: tf.Tensor;
  /** The result is 0 wherever this is not above zero. */
  readonly mask?: tf.Tensor;
}

/** The kernel of `linear`: a matrix product, with an optional input ReLU, bias, residual and mask. */
export const product = defineKernel('Ops3dProduct', (args: ProductArgs) => {
  const { x, weight, bias, residual, mask } = args;
  // The stock wasm backend is ten times slower when matMul does the transposing.
  let y = tf.matMul(args.reluInput ? tf.relu(x) : x, args.transposeWeight ? tf.transpose(weight) : weight);
  if (bias) y = tf.add(y, bias);
  if (residual) y = tf.add(y, residual);
  return mask ? gate(y, mask) : y;
});

/** The arguments of `productWeightGradient`. */
export interface WeightGradientArgs {
  readonly x: tf.Tensor;
  readonly dy: tf.Tensor;
  readonly reluInput?: boolean;
}

/** xᵀ·dy, for x of [rows, in] and dy of [rows, out]. */
export const productWeightGradient = defineKernel(
  'Ops3dProductWeightGradient',
  ({ x, dy, reluInput }: WeightGradientArgs) => tf.matMul(tf.transpose(reluInput ? tf.relu(x) : x), dy),
);

/** Flattens all axes but the last. */
export function asRows(x: tf.Tensor): tf.Tensor2D {
  return tf.reshape(x, [-1, x.shape[x.rank - 1]]);
}

/** The sum of each row of [rows, channels], times `factor`, as [rows, 1]. A product vectorises well. */
export const channelSums = (x: tf.Tensor, factor = 1): tf.Tensor =>
  product({ x, weight: tf.fill([x.shape[1]!, 1], factor, 'float32') });
