import * as tf from '@tensorflow/tfjs-core';
import {
  type ProductArgs,
  accelerate,
  attention,
  attentionGradient,
  overrideStock,
  product,
  productWeightGradient,
} from '@tomokit/ops3d/kernels';
import { attend, attendBackward } from '../programs/attention.js';
import { batchProduct } from '../programs/batch-product.js';
import { windowGradient } from '../programs/window-gradient.js';
import { windowProduct } from '../programs/window-product.js';
import { emptyTensor } from '../run/backend.js';
import { BACKEND_NAME, engine } from './stock.js';

function multiplyRows({
  x,
  weight,
  transposeWeight,
  reluInput,
  bias,
  residual,
  mask,
}: ProductArgs): tf.Tensor {
  const [rows, depth] = x.shape;
  const columns = weight.size / depth;
  const [depthStride, columnStride] = transposeWeight ? [1, depth] : [columns, 1];
  const y = emptyTensor([rows, columns]);
  windowProduct(
    { input: { channels: depth }, output: { channels: columns }, reluInput },
    { weight, layout: { depth, columns, depthStride, columnStride, starts: [0] } },
    { x, y, rows, bias, residual, mask },
  );
  return y;
}

/** Batches of smaller products than this are left to tfjs. */
const FEWEST_MULTIPLY_ADDS = 2 ** 15;

function matMul(
  a: tf.Tensor,
  b: tf.Tensor,
  { transposeA, transposeB }: tf.BatchMatMulAttrs,
): tf.Tensor | undefined {
  const [rows, depth] = transposeA ? a.shape.slice(-2).reverse() : a.shape.slice(-2);
  const [otherDepth, columns] = transposeB ? b.shape.slice(-2).reverse() : b.shape.slice(-2);
  if (a.rank < 2 || b.rank < 2 || depth !== otherDepth) return undefined;
  const batch = tf.broadcast_util.assertAndGetBroadcastShape(a.shape.slice(0, -2), b.shape.slice(0, -2));
  const shape = [...batch, rows, columns];
  if (!transposeA && b.size === depth * columns) {
    return tf.reshape(
      multiplyRows({ x: tf.reshape(a, [-1, depth]), weight: b, transposeWeight: transposeB }),
      shape,
    );
  }
  const together = transposeA || transposeB ? undefined : batchProduct(a, b);
  if (together || rows * depth * columns < FEWEST_MULTIPLY_ADDS) return together;

  const [lefts, rights] = [a, b].map((x) => {
    const matrix = x.shape.slice(-2);
    const stacked = tf.reshape(tf.broadcastTo(x, [...batch, ...matrix]), [-1, matrix[1]]);
    return stacked.shape[0] === matrix[0] ? [stacked] : tf.split(stacked, stacked.shape[0] / matrix[0]);
  });
  const products = lefts.map((x, i) =>
    transposeA
      ? windowGradient(x, transposeB ? tf.transpose(rights[i]) : rights[i], { channels: rows })
      : multiplyRows({ x, weight: rights[i], transposeWeight: transposeB }),
  );
  return tf.reshape(tf.concat(products), shape);
}

export function registerProducts(): void {
  accelerate(attention, BACKEND_NAME, attend);
  accelerate(attentionGradient, BACKEND_NAME, attendBackward);
  accelerate(product, BACKEND_NAME, multiplyRows);
  accelerate(productWeightGradient, BACKEND_NAME, ({ x, dy, reluInput }) =>
    windowGradient(x, dy, { channels: x.shape[1]! }, reluInput),
  );
  overrideStock<tf.BatchMatMulAttrs>(engine, tf.BatchMatMul, ({ a, b }, attrs) => matMul(a, b, attrs));
  overrideStock<tf._FusedMatMulAttrs>(
    engine,
    tf._FusedMatMul,
    ({ a, b, bias, preluActivationWeights }, attrs) => {
      const y = tf.matMul(a, b, attrs.transposeA, attrs.transposeB);
      const { activation = 'linear', leakyreluAlpha } = attrs;
      return tf.backend_util.applyActivation(
        bias ? tf.add(y, bias) : y,
        activation,
        preluActivationWeights,
        leakyreluAlpha,
      );
    },
  );
}
