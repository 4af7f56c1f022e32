import * as tf from '@tensorflow/tfjs-core';
import { accelerate, product, productWeightGradient } from '@tomokit/ops3d/kernels';
import { multiply } from '../programs/multiply.js';
import { BACKEND_NAME } from './strided.js';

export function registerProducts(): void {
  accelerate(product, BACKEND_NAME, ({ x, weight, transposeWeight, ...finish }) => {
    const [rows, depth] = x.shape;
    const right = transposeWeight ? tf.transpose(weight) : weight;
    const columns = right.shape[1]!;
    return tf.reshape(multiply({ ...finish, rows, depth, columns, left: x, right }), [rows, columns]);
  });
  accelerate(productWeightGradient, BACKEND_NAME, ({ x, dy, reluInput }) => {
    const [[depth, rows], [, columns]] = [x.shape, dy.shape] as number[][];
    const sums = multiply({ rows, depth, columns, left: x, right: dy, transposed: true, reluInput });
    return tf.reshape(sums, [rows, columns]);
  });
}
