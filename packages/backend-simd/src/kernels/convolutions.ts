import * as tf from '@tensorflow/tfjs-core';
import * as kernels from '@tomokit/ops3d/kernels';
import { winogradConvolve } from '../programs/winograd-convolve.js';
import { winogradFilterGradient } from '../programs/winograd-filter-gradient.js';
import { convolveAny, convolveTransposed, filterGradientAny } from './general-convolution.js';
import { BACKEND_NAME, engine } from './stock.js';

function convolve(args: kernels.ConvolveArgs): tf.Tensor {
  if (!kernels.suitsWinograd(kernels.tapsOf(args.filter), args)) return convolveAny(args);
  const [depth, columns] = args.filter.shape.slice(3);
  const layout = {
    depth,
    columns,
    depthStride: columns,
    columnStride: 1,
    start: 0,
    tapStride: depth * columns,
  };
  if (args.leakyRelu === undefined) return winogradConvolve(args, layout);
  return kernels.activated([winogradConvolve({ ...args, relu: false }, layout)], args, true);
}

/** A convolution with the filter read mirrored and transposed. */
function inputGradient(args: kernels.InputGradientArgs): tf.Tensor {
  const { dy, filter, padding, firstChannel, channels } = args;
  if (!kernels.suitsWinograd(kernels.tapsOf(filter), args)) return convolveTransposed(args);
  const [taps, , , inputs, depth] = filter.shape;
  const start = ((taps ** 3 - 1) * inputs + firstChannel) * depth;
  const layout = {
    depth,
    columns: channels,
    depthStride: 1,
    columnStride: depth,
    start,
    tapStride: -inputs * depth,
  };
  return winogradConvolve(
    { inputs: [dy], filter, padding: kernels.adjointPadding(padding, kernels.tapsOf(filter)) },
    layout,
  );
}

function filterGradient(args: kernels.FilterGradientArgs): tf.Tensor {
  const parts = args.inputs.map((x) =>
    kernels.suitsWinograd(args.taps, args)
      ? winogradFilterGradient(x, { ...args, taps: args.taps[0] })
      : filterGradientAny(x, args),
  );
  return tf.concat(parts, 3);
}

export function registerConvolutions(): void {
  const { accelerate } = kernels;
  accelerate(kernels.convolve, BACKEND_NAME, convolve);
  accelerate(kernels.convolveInputGradient, BACKEND_NAME, inputGradient);
  accelerate(kernels.convolveFilterGradient, BACKEND_NAME, filterGradient);
  accelerate(kernels.upConvolve, BACKEND_NAME, ({ x, filter, bias }) => {
    const strides = kernels.tapsOf(filter);
    const size = strides.map((stride, axis) => stride * x.shape[axis + 1]);
    const padding = strides.map(() => [0, 0] as const);
    const output = { size, firstChannel: 0, channels: filter.shape[3]! };
    return convolveTransposed({ dy: x, filter, padding, strides, ...output }, bias);
  });
  kernels.registerStockConvolutions(engine, convolveAny);
}
