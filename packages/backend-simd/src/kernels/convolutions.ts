import * as tf from '@tensorflow/tfjs-core';
import * as kernels from '@tomokit/ops3d/kernels';
import { winogradConvolve } from '../programs/winograd-convolve.js';
import { winogradFilterGradient } from '../programs/winograd-filter-gradient.js';
import { winogradPays } from '../programs/winograd-plan.js';
import { activeBackend } from '../run/backend.js';
import { convolveAny, convolveTransposed, filterGradientAny, upConvolve } from './general-convolution.js';
import { BACKEND_NAME, engine } from './stock.js';

/** `size` is the output's, as z, y, x, and `shape` the filter's. */
function isForWinograd(
  batch: number,
  size: readonly number[],
  shape: readonly number[],
  strides?: readonly number[],
): boolean {
  const [taps, [inputs, outputs]] = [shape.slice(0, 3), shape.slice(3)];
  return winogradPays({ batch, size, taps, strides, inputs, outputs }, activeBackend().pool);
}

function convolve(args: kernels.ConvolveArgs): tf.Tensor {
  const size = kernels.convolvedSize(args.inputs[0], kernels.tapsOf(args.filter), args);
  if (!isForWinograd(args.inputs[0].shape[0], size, args.filter.shape, args.strides))
    return convolveAny(args);
  const [depth, columns] = args.filter.shape.slice(3);
  const layout = {
    depth,
    columns,
    depthStride: columns,
    columnStride: 1,
    start: 0,
    tapStride: depth * columns,
  };
  return winogradConvolve(args, layout);
}

/** A convolution with the filter read mirrored and transposed. */
function inputGradient(args: kernels.InputGradientArgs): tf.Tensor {
  const { dy, filter, padding, firstChannel, channels } = args;
  const [inputs, depth] = filter.shape.slice(3);
  if (
    kernels.isStrided(args) ||
    !isForWinograd(dy.shape[0], args.size, [...kernels.tapsOf(filter), depth, channels])
  )
    return convolveTransposed(args);
  const start = filter.size - (inputs - firstChannel) * depth;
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
  const { shape } = args.dy;
  const parts = args.inputs.map((x) =>
    isForWinograd(shape[0], shape.slice(1, 4), [...args.taps, x.shape[4]!, shape[4]!], args.strides)
      ? winogradFilterGradient(x, args)
      : filterGradientAny(x, args),
  );
  return tf.concat(parts, 3);
}

export function registerConvolutions(): void {
  const { accelerate } = kernels;
  accelerate(kernels.convolve, BACKEND_NAME, convolve);
  accelerate(kernels.convolveInputGradient, BACKEND_NAME, inputGradient);
  accelerate(kernels.convolveFilterGradient, BACKEND_NAME, filterGradient);
  accelerate(kernels.upConvolve, BACKEND_NAME, upConvolve);
  kernels.registerStockConvolutions(engine, convolveAny);
}
