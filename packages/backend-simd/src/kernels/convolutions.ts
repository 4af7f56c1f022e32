import * as tf from '@tensorflow/tfjs-core';
import * as kernels from '@tomokit/ops3d/kernels';
import { winogradConvolve } from '../programs/winograd-convolve.js';
import { winogradFilterGradient } from '../programs/winograd-filter-gradient.js';
import { suitsWinograd } from '../programs/winograd-plan.js';
import { convolveAny, convolveTransposed, filterGradientAny, upConvolve } from './general-convolution.js';
import { BACKEND_NAME, engine } from './stock.js';

function convolve(args: kernels.ConvolveArgs): tf.Tensor {
  if (!suitsWinograd(kernels.tapsOf(args.filter), args.strides)) return convolveAny(args);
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
  if (args.strides?.some((stride) => stride > 1) || !suitsWinograd(kernels.tapsOf(filter)))
    return convolveTransposed(args);
  const [inputs, depth] = filter.shape.slice(3);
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
  const parts = args.inputs.map((x) =>
    suitsWinograd(args.taps, args.strides) ? winogradFilterGradient(x, args) : filterGradientAny(x, args),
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
