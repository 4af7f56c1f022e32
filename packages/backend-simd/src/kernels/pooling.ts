// Pooling with any window, as one pass for each of its taps. ops3d has a faster 2×2×2 max pooling.
import * as tf from '@tensorflow/tfjs-core';
import {
  type OwnFormula,
  type View,
  filledTensor,
  overrideStock,
  viewFrom,
  wholeView,
} from '@tomokit/ops3d/kernels';
import { type Vec, range } from '@tomokit/wasm-emit';
import { mapViews } from '../programs/elementwise.js';
import { engine } from './stock.js';

type Pooling = tf.backend_util.Conv3DInfo;
type Attrs = tf.MaxPool3DGradAttrs;

/** The outputs for which one tap of the window lies inside the input: their shape, and views over them. */
interface Tap {
  readonly shape: number[];
  readonly ofInput: (tensor: tf.Tensor) => View;
  readonly ofOutput: (tensor: tf.Tensor) => View;
}

/** A larger window has few outputs, so tfjs's own forward loop beats that many passes. */
const MOST_TAPS = 216;

const poolingOf = (shape: number[], { filterSize, strides, pad, dimRoundingMode }: Attrs): Pooling =>
  tf.backend_util.computePool3DInfo(
    shape as Pooling['inShape'],
    filterSize,
    strides,
    1,
    pad,
    dimRoundingMode,
  );

function tapsOf(pooling: Pooling): Tap[] {
  const { inShape, outShape, padInfo } = pooling;
  const steps = [1, pooling.strideDepth, pooling.strideHeight, pooling.strideWidth, 1];
  const offsets = range(pooling.filterDepth).flatMap((z) =>
    range(pooling.filterHeight).flatMap((y) =>
      range(pooling.filterWidth).map((x) => [0, z - padInfo.front, y - padInfo.top, x - padInfo.left, 0]),
    ),
  );
  return offsets.map((offset) => {
    const first = offset.map((at, axis) => Math.max(0, Math.ceil(-at / steps[axis])));
    const ends = offset.map((at, axis) => Math.ceil((inShape[axis] - at) / steps[axis]));
    const begin = offset.map((at, axis) => first[axis] * steps[axis] + at);
    return {
      shape: ends.map((end, axis) => Math.max(0, Math.min(end, outShape[axis]) - first[axis])),
      ofInput: (tensor) => ({
        ...viewFrom(tensor, begin),
        strides: wholeView(tensor).strides.map((stride, axis) => stride * steps[axis]),
      }),
      ofOutput: (tensor) => viewFrom(tensor, first),
    };
  });
}

const sum: OwnFormula<Vec> = (total, value) => [total.add(value)];
const larger: OwnFormula<Vec> = (best, value) => [best.max(value)];
const takeIfLargest: OwnFormula<Vec> = (left, dx, x, y) => {
  const isLargest = x.equals(y);
  return [left.andNot(isLargest), dx.add(left.and(isLargest))];
};

function pool(x: tf.Tensor, pooling: Pooling, combine: OwnFormula<Vec>, initial: number): tf.Tensor {
  const y = filledTensor(engine, pooling.outShape, initial);
  for (const { shape, ofInput, ofOutput } of tapsOf(pooling))
    mapViews(combine, shape, [ofOutput(y), ofInput(x)], [ofOutput(y)]);
  return y;
}

/** Divides by the number of each window's voxels that lie inside the input. */
function perVoxel(y: tf.Tensor, attrs: Attrs, { inShape }: Pooling): tf.Tensor {
  const ones = filledTensor(engine, [1, ...inShape.slice(1, 4), 1], 1);
  return tf.div(y, tf.maximum(pool(ones, poolingOf(ones.shape, attrs), sum, 0), 1));
}

function averageGradient(dy: tf.Tensor, attrs: Attrs, pooling: Pooling): tf.Tensor {
  const [shares, dx] = [perVoxel(dy, attrs, pooling), filledTensor(engine, pooling.inShape, 0)];
  for (const { shape, ofInput, ofOutput } of tapsOf(pooling))
    mapViews(sum, shape, [ofInput(dx), ofOutput(shares)], [ofInput(dx)]);
  return dx;
}

/** As in tfjs, the last of equal maxima takes the gradient. */
function maximumGradient({ dy, input, output }: Record<string, tf.Tensor>, pooling: Pooling): tf.Tensor {
  const [left, dx] = [tf.mul(dy, 1), filledTensor(engine, pooling.inShape, 0)];
  for (const { shape, ofInput, ofOutput } of tapsOf(pooling).reverse()) {
    const updated = [ofOutput(left), ofInput(dx)];
    mapViews(takeIfLargest, shape, [...updated, ofInput(input), ofOutput(output)], updated);
  }
  return dx;
}

export function registerPooling(): void {
  const override = (
    name: string,
    fast: (inputs: Record<string, tf.Tensor>, pooling: Pooling, attrs: Attrs) => tf.Tensor,
  ): void =>
    // Some of tfjs's pooling gradients are wrong, so we override them for every tensor and window size.
    overrideStock<Attrs>(engine, name, (inputs, attrs) => {
      const pooling = poolingOf((inputs.x ?? inputs.input).shape, attrs);
      const taps = pooling.filterDepth * pooling.filterHeight * pooling.filterWidth;
      if (Math.min(...pooling.outShape) < 1 || (taps > MOST_TAPS && !inputs.dy)) return undefined;
      return fast(inputs, pooling, attrs);
    });
  override(tf.MaxPool3D, ({ x }, pooling) => pool(x, pooling, larger, -Infinity));
  override(tf.MaxPool3DGrad, maximumGradient);
  override(tf.AvgPool3D, ({ x }, pooling, attrs) => perVoxel(pool(x, pooling, sum, 0), attrs, pooling));
  override(tf.AvgPool3DGrad, ({ dy }, pooling, attrs) => averageGradient(dy, attrs, pooling));
}
