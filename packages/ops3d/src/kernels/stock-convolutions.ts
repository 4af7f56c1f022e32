import * as tf from '@tensorflow/tfjs-core';
import { type Padding, convolve, convolveFilterGradient, convolveInputGradient } from './convolve.js';
import { type StockTarget, overrideStock } from './strided-engine.js';

/** The last three lists are for z, y and x. */
export interface Geometry {
  readonly inShape: readonly number[];
  readonly outShape: readonly number[];
  readonly filterShape: readonly number[];
  readonly strides: readonly number[];
  readonly dilations: readonly number[];
  readonly padBefore: readonly number[];
}

/** A convolution of any filter size, stride, dilation and padding, and its two gradients. */
export interface GeneralConvolutions {
  readonly convolveAny: (x: tf.Tensor, filter: tf.Tensor, geometry: Geometry) => tf.Tensor;
  readonly convolveTransposed: (dy: tf.Tensor, filter: tf.Tensor, geometry: Geometry) => tf.Tensor;
  readonly filterGradientAny: (x: tf.Tensor, dy: tf.Tensor, geometry: Geometry) => tf.Tensor;
}

type Shape5 = tf.Tensor5D['shape'];
/** The attributes of tfjs's conv3d. */
export type StockAttrs = {
  strides: number | [number, number, number];
  pad: 'same' | 'valid';
  dilations?: StockAttrs['strides'];
};

/** Works out the output's shape and the padding of tfjs's conv3d. */
export function geometryOf(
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

const paddingOf = ({ padBefore }: Geometry): Padding => padBefore.map((zeros) => [zeros, zeros]);

/** Sends tfjs's conv3d and its gradients to the backend's `convolve` kernels where they fit, else to these. */
export function registerStockConvolutions(
  target: StockTarget,
  { convolveAny, convolveTransposed, filterGradientAny }: GeneralConvolutions,
): void {
  overrideStock<StockAttrs>(target, tf.Conv3D, ({ x, filter }, attrs) => {
    const geometry = geometryOf(x.shape, filter.shape, attrs);
    if (geometry.outShape.some((length) => length < 1)) return undefined;
    return suitsWinograd(geometry)
      ? convolve({ inputs: [x], filter, padding: paddingOf(geometry) })
      : convolveAny(x, filter, geometry);
  });
  overrideStock<StockAttrs & { inputShape: number[] }>(
    target,
    tf.Conv3DBackpropInputV2,
    ({ dy, filter }, attrs) => {
      const geometry = geometryOf(attrs.inputShape, filter.shape, attrs);
      if (!tf.util.arraysEqual([...geometry.outShape], dy.shape)) return undefined;
      if (!suitsWinograd(geometry)) return convolveTransposed(dy, filter, geometry);
      return convolveInputGradient({
        dy,
        filter,
        padding: paddingOf(geometry),
        firstChannel: 0,
        channels: filter.shape[3]!,
      });
    },
  );
  overrideStock<StockAttrs & { filterShape: number[] }>(
    target,
    tf.Conv3DBackpropFilterV2,
    ({ x, dy }, attrs) => {
      const geometry = geometryOf(x.shape, attrs.filterShape, attrs);
      if (!tf.util.arraysEqual([...geometry.outShape], dy.shape)) return undefined;
      return suitsWinograd(geometry)
        ? convolveFilterGradient({ inputs: [x], dy, padding: paddingOf(geometry), taps: 3 })
        : filterGradientAny(x, dy, geometry);
    },
  );
}
