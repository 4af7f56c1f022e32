import * as tf from '@tensorflow/tfjs-core';
import * as kernels from '@tomokit/ops3d/kernels';
import { winogradConvolve } from '../programs/winograd-convolve.js';
import { winogradFilterGradient } from '../programs/winograd-filter-gradient.js';
import { convolveAny, convolveTransposed, filterGradientAny } from './general-convolution.js';
import { BACKEND_NAME, engine } from './stock.js';

function convolve(args: kernels.ConvolveArgs): tf.Tensor {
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
function inputGradient({
  dy,
  filter,
  padding,
  firstChannel,
  channels,
}: kernels.InputGradientArgs): tf.Tensor {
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
  return winogradConvolve({ inputs: [dy], filter, padding: kernels.adjointPadding(padding, taps) }, layout);
}

/** `upConv3d` is the transpose of this convolution of its output. */
const halving = (fineShape: number[], filterShape: number[]): kernels.Geometry =>
  kernels.geometryOf(fineShape, filterShape, { strides: 2, pad: 'valid' });

export function registerConvolutions(): void {
  const { accelerate } = kernels;
  accelerate(kernels.convolve, BACKEND_NAME, convolve);
  accelerate(kernels.convolveInputGradient, BACKEND_NAME, inputGradient);
  accelerate(kernels.convolveFilterGradient, BACKEND_NAME, ({ inputs, ...args }) =>
    tf.concat(
      inputs.map((x) => winogradFilterGradient(x, args)),
      3,
    ),
  );

  accelerate(kernels.upConvolve, BACKEND_NAME, ({ x, filter, bias }) => {
    const fineShape = [x.shape[0], ...x.shape.slice(1, 4).map((length) => 2 * length), filter.shape[3]!];
    return convolveTransposed(x, filter, halving(fineShape, filter.shape), bias);
  });
  accelerate(kernels.upConvolveInputGradient, BACKEND_NAME, ({ dy, filter }) =>
    convolveAny(dy, filter, halving(dy.shape, filter.shape)),
  );
  accelerate(kernels.upConvolveFilterGradient, BACKEND_NAME, ({ x, dy }) =>
    filterGradientAny(dy, x, halving(dy.shape, [2, 2, 2, dy.shape[4]!, x.shape[4]!])),
  );

  kernels.registerStockConvolutions(engine, { convolveAny, convolveTransposed, filterGradientAny });
}
