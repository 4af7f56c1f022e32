import * as tf from '@tensorflow/tfjs-core';
import { type Formula, onTensors } from './formula.js';
import { defineKernel } from './kernel.js';

/** The arguments of `addWindowed`. */
export interface WindowedArgs {
  /** [batch, z, y, x, channels] */
  readonly x: tf.Tensor;
  /** The axes along which `x` is read backwards. */
  readonly mirrored: readonly number[];
  /** `[sample, z, y, x]`: the index in the batch, and the box's first corner after mirroring. */
  readonly begin: readonly number[];
  /** The blending weights along each axis, as [z, 1, 1, 1], [y, 1, 1] and [x, 1]. They set the box's size. */
  readonly weights: readonly tf.Tensor[];
  /** The sum so far. It may be overwritten, so don't read it afterwards. */
  readonly sum?: tf.Tensor;
}

export const weightedSum: Formula = ({ add, mul }, values, z, y, x, sum) => {
  const term = mul(values, mul(mul(z, y), x));
  return [sum === undefined ? term : add(sum, term)];
};

/** Adds a box of `x`, weighted along each axis, to a sum of [z, y, x, channels]: one step of blending tiles. */
export const addWindowed = defineKernel('Ops3dAddWindowed', (args: WindowedArgs) => {
  const { x, mirrored, begin, weights, sum } = args;
  const size = [1, ...weights.map(({ size }) => size)];
  const [sample, z, ...corner] = begin.map((at, axis) =>
    mirrored.includes(axis) ? x.shape[axis] - at - size[axis] : at,
  );
  // Stock backends slice quickly only up to rank 4.
  const planes = tf.reshape(x, [-1, ...x.shape.slice(2)]);
  const box = tf.slice(planes, [sample * x.shape[1]! + z, ...corner, 0], [...size.slice(1), -1]);
  const axes = mirrored.map((axis) => axis - 1);
  return weightedSum(
    onTensors,
    axes.length ? tf.reverse(box, axes) : box,
    ...weights,
    ...(sum ? [sum] : []),
  )[0];
});
