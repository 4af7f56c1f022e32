import * as tf from '@tensorflow/tfjs-core';
import {
  type ConvolveArgs,
  type Placing,
  convolve,
  convolveFilterGradient,
  convolveInputGradient,
} from './convolve.js';
import { type StockTarget, overrideStock } from './strided-engine.js';

/** `convolve`'s arguments, plus dilations, which only tfjs's own conv3d uses. */
export interface DilatedArgs extends ConvolveArgs {
  readonly dilations?: readonly number[];
}

type Shape5 = tf.Tensor5D['shape'];
type Attrs = {
  strides: number | [number, number, number];
  pad: 'same' | 'valid';
  dilations?: Attrs['strides'];
};

/** The padding, strides and dilations in `attrs`; undefined if the output is empty or not `dy`'s shape. */
function placingOf(
  inShape: number[],
  filterShape: number[],
  attrs: Attrs,
  dy?: tf.Tensor,
): (Placing & { dilations: number[] }) | undefined {
  const { outShape, padInfo, ...info } = tf.backend_util.computeConv3DInfo(
    inShape as Shape5,
    filterShape as Shape5,
    attrs.strides,
    attrs.dilations ?? 1,
    attrs.pad,
  );
  if (Math.min(...outShape) < 1 || (dy && !tf.util.arraysEqual(outShape, dy.shape))) return undefined;
  const strides = [info.strideDepth, info.strideHeight, info.strideWidth];
  const dilations = [info.dilationDepth, info.dilationHeight, info.dilationWidth];
  const padding = [padInfo.front, padInfo.top, padInfo.left].map((before, axis) => {
    const last = (outShape[axis + 1] - 1) * strides[axis] + (filterShape[axis] - 1) * dilations[axis];
    return [before, last + 1 - inShape[axis + 1] - before] as const;
  });
  return { padding, strides, dilations };
}

/** Sends tfjs's conv3d and its gradients to the backend's `convolve` kernels. */
export function registerStockConvolutions(
  target: StockTarget,
  convolveDilated: (args: DilatedArgs) => tf.Tensor,
): void {
  overrideStock<Attrs>(target, tf.Conv3D, ({ x, filter }, attrs) => {
    const placing = placingOf(x.shape, filter.shape, attrs);
    const run = placing?.dilations.some((gap) => gap > 1) ? convolveDilated : convolve;
    return placing && run({ inputs: [x], filter, ...placing });
  });
  overrideStock<Attrs & { inputShape: number[] }>(
    target,
    tf.Conv3DBackpropInputV2,
    ({ dy, filter }, attrs) => {
      const placing = placingOf(attrs.inputShape, filter.shape, attrs, dy);
      const input = { size: attrs.inputShape.slice(1, 4), firstChannel: 0, channels: filter.shape[3]! };
      return placing && convolveInputGradient({ dy, filter, ...input, ...placing });
    },
  );
  overrideStock<Attrs & { filterShape: number[] }>(target, tf.Conv3DBackpropFilterV2, ({ x, dy }, attrs) => {
    const placing = placingOf(x.shape, attrs.filterShape, attrs, dy);
    return (
      placing && convolveFilterGradient({ inputs: [x], dy, taps: attrs.filterShape.slice(0, 3), ...placing })
    );
  });
}
