import * as tf from '@tensorflow/tfjs-core';
import * as kernels from '@tomokit/ops3d/kernels';
import { winogradConvolve } from '../programs/winograd-convolve.js';
import { winogradFilterGradient } from '../programs/winograd-filter-gradient.js';
import { type Geometry, convolveAny, convolveTransposed, filterGradientAny } from './general-convolution.js';
import { BACKEND_NAME, override } from './stock.js';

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

type Shape5 = tf.Tensor5D['shape'];
type Triple = [number, number, number];
type StockAttrs = { strides: number | Triple; pad: 'same' | 'valid'; dilations?: number | Triple };

function geometryOf(
  inShape: number[],
  filterShape: number[],
  { strides, dilations = 1, pad }: StockAttrs,
): Geometry {
  const info = tf.backend_util.computeConv3DInfo(
    inShape as Shape5,
    filterShape as Shape5,
    strides,
    dilations,
    pad,
  );
  return {
    inShape,
    filterShape,
    outShape: info.outShape,
    strides: [info.strideDepth, info.strideHeight, info.strideWidth],
    dilations: [info.dilationDepth, info.dilationHeight, info.dilationWidth],
    padBefore: [info.padInfo.front, info.padInfo.top, info.padInfo.left],
  };
}

function suitsWinograd({ filterShape, strides, dilations }: Geometry): boolean {
  return filterShape.slice(0, 3).every((n) => n === 3) && [...strides, ...dilations].every((n) => n === 1);
}

const paddingOf = ({ padBefore }: Geometry): kernels.Padding => padBefore.map((zeros) => [zeros, zeros]);

/** `upConv3d` is the transpose of this convolution of its output. */
const halving = (fineShape: number[], filterShape: number[]): Geometry =>
  geometryOf(fineShape, filterShape, { strides: 2, pad: 'valid' });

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

  override<StockAttrs>(tf.Conv3D, ({ x, filter }, attrs) => {
    const geometry = geometryOf(x.shape, filter.shape, attrs);
    if (geometry.outShape.some((length) => length < 1)) return undefined;
    return suitsWinograd(geometry)
      ? convolve({ inputs: [x], filter, padding: paddingOf(geometry) })
      : convolveAny(x, filter, geometry);
  });
  override<StockAttrs & { inputShape: number[] }>(tf.Conv3DBackpropInputV2, ({ dy, filter }, attrs) => {
    const geometry = geometryOf(attrs.inputShape, filter.shape, attrs);
    if (!tf.util.arraysEqual([...geometry.outShape], dy.shape)) return undefined;
    if (!suitsWinograd(geometry)) return convolveTransposed(dy, filter, geometry);
    return inputGradient({
      dy,
      filter,
      padding: paddingOf(geometry),
      firstChannel: 0,
      channels: filter.shape[3]!,
    });
  });
  override<StockAttrs & { filterShape: number[] }>(tf.Conv3DBackpropFilterV2, ({ x, dy }, attrs) => {
    const geometry = geometryOf(x.shape, attrs.filterShape, attrs);
    if (!tf.util.arraysEqual([...geometry.outShape], dy.shape)) return undefined;
    return suitsWinograd(geometry)
      ? winogradFilterGradient(x, { dy, padding: paddingOf(geometry), taps: 3 })
      : filterGradientAny(x, dy, geometry);
  });
}
