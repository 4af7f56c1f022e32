import * as tf from '@tensorflow/tfjs-core';
import * as kernels from '@tomokit/ops3d/kernels';
import { type Window, multiply } from '../programs/multiply.js';
import { type WinogradPlan, planConvolution } from '../programs/winograd-plan.js';
import { winogradConvolve, winogradFilterGradient } from '../programs/winograd.js';
import { BACKEND_NAME, engine } from './strided.js';

type Placing = Pick<kernels.DilatedArgs, 'padding' | 'strides' | 'dilations'>;
const ones = [1, 1, 1];

function windowOf(counts: number[], taps: readonly number[], placing: Placing): Window {
  const { padding, strides = ones, dilations = ones } = placing;
  return { counts, taps, strides, dilations, padBefore: padding.map(([before]) => before) };
}

/** Undefined if Winograd's method does not apply, or the direct method is faster. */
function winogradPlan(
  [batch, ...size]: number[],
  [z, y, x, inputs, outputs]: number[],
  placing: Placing,
  isFilterGradient = false,
): WinogradPlan | undefined {
  if (!kernels.suitsWinograd([z, y, x], placing)) return undefined;
  return planConvolution(
    { batch, size: size.slice(0, 3), taps: [z, y, x], inputs, outputs },
    isFilterGradient,
  ).winograd;
}

const joined = (inputs: readonly tf.Tensor[]): tf.Tensor =>
  inputs.length > 1 ? tf.concat([...inputs], 4) : inputs[0];

function convolveDirectly(args: kernels.DilatedArgs): tf.Tensor {
  const { inputs, filter, dilations = ones, bias, residual, relu } = args;
  const [left, taps, columns] = [joined(inputs), kernels.tapsOf(filter), filter.shape[4]!];
  const spans = taps.map((length, axis) => (length - 1) * dilations[axis] + 1);
  const counts = kernels.convolvedSize(left, spans, args);
  const [rows, depth] = [left.shape[0] * tf.util.sizeFromShape(counts), filter.size / columns];
  const window = windowOf(counts, taps, args);
  const y = multiply({ rows, depth, columns, left, right: filter, window, bias, residual, relu });
  return tf.reshape(y, [-1, ...counts, columns]);
}

function convolve(args: kernels.ConvolveArgs): tf.Tensor {
  const { inputs, filter, leakyRelu } = args;
  if (leakyRelu !== undefined)
    return kernels.activated([convolve({ ...args, relu: false, leakyRelu: undefined })], args);
  const size = kernels.convolvedSize(inputs[0], kernels.tapsOf(filter), args);
  const shape = [inputs[0].shape[0], ...size, filter.shape[4]!];
  const plan = winogradPlan(shape, filter.shape, args);
  if (!plan) return convolveDirectly(args);
  const joinsInVectors = inputs.slice(0, -1).every(({ shape }) => shape[4]! % 4 === 0);
  return winogradConvolve(joinsInVectors ? args : { ...args, inputs: [joined(inputs)] }, shape, plan);
}

/** The input gradient, as a convolution with the filter mirrored and its channel axes swapped. */
function inputGradient(args: kernels.InputGradientArgs): tf.Tensor | undefined {
  if (kernels.isStrided(args)) return undefined;
  const { dy, filter, padding, firstChannel, channels } = args;
  const [taps, [inputs, outputs]] = [kernels.tapsOf(filter), filter.shape.slice(3)];
  const tapStride = inputs * outputs;
  const offset = filter.size - tapStride + firstChannel * outputs;
  const view = { tensor: filter, offset, strides: [-tapStride, 1, outputs] };
  const adjoint = kernels.copyOfView(engine, view, [filter.size / tapStride, outputs, channels]);
  return convolve({
    inputs: [dy],
    filter: tf.reshape(adjoint, [...taps, outputs, channels]),
    padding: kernels.adjointPadding(padding, taps),
  });
}

function filterGradient(x: tf.Tensor, args: kernels.FilterGradientArgs): tf.Tensor {
  const { dy, padding, taps } = args;
  const columns = dy.shape[4]!;
  const shape = [...taps, x.shape[4]!, columns];
  const plan = winogradPlan(dy.shape, shape, args, true);
  if (plan) return winogradFilterGradient(x, dy, padding, plan);
  const size = { rows: tf.util.sizeFromShape(shape) / columns, depth: dy.size / columns, columns };
  const window = windowOf(dy.shape.slice(1, 4), taps, args);
  return tf.reshape(multiply({ ...size, left: x, right: dy, window, transposed: true }), shape);
}

export function registerConvolutions(): void {
  kernels.accelerate(kernels.convolve, BACKEND_NAME, convolve);
  kernels.accelerate(kernels.convolveInputGradient, BACKEND_NAME, inputGradient);
  kernels.accelerate(kernels.convolveFilterGradient, BACKEND_NAME, (args) => {
    const parts = args.inputs.map((x) => tf.tidy(() => filterGradient(x, args)));
    return parts.length > 1 ? tf.concat(parts, 3) : parts[0];
  });
  kernels.registerStockConvolutions(engine, convolveDirectly);
}
