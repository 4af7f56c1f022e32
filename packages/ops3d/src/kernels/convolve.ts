import * as tf from '@tensorflow/tfjs-core';
import { type Activation, activated } from './activation.js';
import { foldBlocks, unfoldBlocks } from './interleave.js';
import { defineKernel } from './kernel.js';
import { type Padding, padded, resized } from './pad.js';
import { asRows } from './product.js';

/** A convolution's padding and strides. Each list is for z, y and x. */
export interface Placing {
  readonly padding: Padding;
  /** Default 1. */
  readonly strides?: readonly number[];
}

/** A filter's kernel size, as z, y, x. */
export const tapsOf = ({ shape }: tf.Tensor): number[] => shape.slice(0, 3);

/** Whether a filter skips voxels along any axis. */
export const isStrided = ({ strides }: Placing): boolean => !!strides?.some((stride) => stride > 1);

/** Whether a convolution is one that the backends do by Winograd's method: 2³ or 3³, at stride 1. */
export const suitsWinograd = (taps: readonly number[], placing: Placing): boolean =>
  !isStrided(placing) && [2, 3].some((side) => taps.every((length) => length === side));

/** The padding for the convolution that turns an output gradient into the input gradient, at stride 1. */
export const adjointPadding = (padding: Padding, taps: readonly number[]): Padding =>
  padding.map(([before, after], axis) => [taps[axis] - 1 - before, taps[axis] - 1 - after]);

/** The size of a convolution's output, as z, y, x. */
export const convolvedSize = ({ shape }: tf.Tensor, taps: readonly number[], placing: Placing): number[] =>
  placing.padding.map(
    ([before, after], axis) =>
      Math.floor((shape[axis + 1] + before + after - taps[axis]) / (placing.strides?.[axis] ?? 1)) + 1,
  );

const upTo = (count: number): number[] => [...Array(count).keys()];
const unpadded: Padding = upTo(3).map(() => [0, 0]);

/** Reduces a strided convolution to stride 1, by space-to-depth on both the input and the filter. */
function inBlocks(size: readonly number[], taps: readonly number[], placing: Placing) {
  const block = placing.strides!;
  const blockTaps = taps.map((length, axis) => Math.ceil(length / block[axis]));
  const padding: Padding = placing.padding.map(([before, after], axis) => {
    const steps = Math.floor((size[axis] + before + after - taps[axis]) / block[axis]);
    return [before, (steps + blockTaps[axis]) * block[axis] - size[axis] - before];
  });
  return {
    taps: blockTaps,
    fold: (inputs: readonly tf.Tensor[]) => foldBlocks(padded(tf.concat([...inputs], 4), padding), block),
    unfold: (x: tf.Tensor) =>
      padded(
        unfoldBlocks(x, block),
        padding.map(([before, after]) => [-before, -after]),
      ),
    foldFilter: (filter: tf.Tensor) => {
      const whole = [1, ...blockTaps.map((length, axis) => length * block[axis])];
      const folded = foldBlocks(resized(tf.reshape(filter, [1, ...taps, -1]), whole), block);
      return tf.reshape(folded, [...blockTaps, -1, filter.shape[4]!]);
    },
    unfoldFilter: (filter: tf.Tensor) => {
      const whole = unfoldBlocks(tf.reshape(filter, [1, ...blockTaps, -1]), block);
      return tf.reshape(resized(whole, [1, ...taps]), [...taps, -1, filter.shape[4]!]);
    },
  };
}

/** The planes that each z tap sees, padded and stacked as 2D images. */
function planesPerTap(inputs: readonly tf.Tensor[], padding: Padding, taps: number): tf.Tensor4D[] {
  const joined = padded(tf.concat([...inputs], 4), padding);
  const [batch, depth, height, width, channels] = joined.shape;
  const planes = tf.reshape(joined, [batch, depth, -1]);
  return upTo(taps).map((z) =>
    tf.reshape(tf.slice(planes, [0, z, 0], [-1, depth - taps + 1, -1]), [-1, height, width, channels]),
  );
}

/** The arguments of `convolve`. */
export interface ConvolveArgs extends Placing, Activation {
  /** Joined along their channels. */
  readonly inputs: readonly tf.Tensor[];
  /** [z, y, x, in, out] */
  readonly filter: tf.Tensor;
  readonly bias?: tf.Tensor;
  /** Added before the activation. */
  readonly residual?: tf.Tensor;
}

/** The kernel of `conv3d`. Its portable form is a conv2d for each z tap, which beats the stock wasm conv3d. */
export const convolve = defineKernel('Ops3dConvolve', function direct(args: ConvolveArgs): tf.Tensor {
  const { inputs, filter, padding, bias, residual } = args;
  if (isStrided(args)) {
    const { fold, foldFilter } = inBlocks(inputs[0].shape.slice(1), tapsOf(filter), args);
    const folded = { inputs: [fold(inputs)], filter: foldFilter(filter) };
    return direct({ ...args, ...folded, padding: unpadded, strides: undefined });
  }
  const filters = tf.unstack(filter) as tf.Tensor4D[];
  const y = tf.addN(
    planesPerTap(inputs, padding, filters.length).map((planes, z) =>
      tf.conv2d(planes, filters[z], 1, 'valid'),
    ),
  );
  const result = activated([y, bias, residual && tf.reshape(residual, y.shape)], args);
  return tf.reshape(result, [inputs[0].shape[0], -1, ...y.shape.slice(1)]);
});

/** The arguments of `convolveInputGradient`. The padding and strides are those of the forward pass. */
export interface InputGradientArgs extends Placing {
  readonly dy: tf.Tensor;
  readonly filter: tf.Tensor;
  /** The input's size, as z, y, x. */
  readonly size: readonly number[];
  /** The run of input channels whose gradient is wanted. */
  readonly firstChannel: number;
  readonly channels: number;
}

/** The gradient of `convolve` for one of its inputs. */
export const convolveInputGradient = defineKernel('Ops3dConvolveInputGradient', (args: InputGradientArgs) => {
  const { dy, filter, size, firstChannel, channels } = args;
  const perTap = (taps: tf.Tensor): tf.Tensor => tf.reshape(taps, [-1, ...taps.shape.slice(3)]);
  function convolveAdjoint(taps: tf.Tensor, padding: Padding): tf.Tensor {
    const mirrored = tf.transpose(tf.reverse(perTap(taps), 0), [0, 2, 1]);
    const adjoint = tf.reshape(mirrored, [...tapsOf(taps), ...mirrored.shape.slice(1)]);
    return convolve({ inputs: [dy], filter: adjoint, padding: adjointPadding(padding, tapsOf(taps)) });
  }
  const run = tf.slice(perTap(filter), [0, firstChannel, 0], [-1, channels, -1]);
  const own = tf.reshape(run, filter.shape.with(3, channels));
  if (!isStrided(args)) return convolveAdjoint(own, args.padding);
  const { unfold, foldFilter } = inBlocks(size, tapsOf(filter), args);
  return unfold(convolveAdjoint(foldFilter(own), unpadded));
});

/** The arguments of `convolveFilterGradient`. */
export interface FilterGradientArgs extends Placing {
  readonly inputs: readonly tf.Tensor[];
  readonly dy: tf.Tensor;
  /** The filter's sides. */
  readonly taps: readonly number[];
}

function filterGradient(args: FilterGradientArgs): tf.Tensor {
  const { inputs, dy, padding, taps } = args;
  if (isStrided(args)) {
    const { fold, unfoldFilter, taps: blockTaps } = inBlocks(inputs[0].shape.slice(1), taps, args);
    return unfoldFilter(filterGradient({ inputs: [fold(inputs)], dy, padding: unpadded, taps: blockTaps }));
  }
  // With dy padded to the planes' size, a tap is a shift of whole rows, which stock backends slice quickly.
  const dyRows = asRows(
    tf.pad(tf.reshape(dy, [-1, ...dy.shape.slice(2)]), [
      [0, 0],
      [0, taps[1] - 1],
      [0, taps[2] - 1],
      [0, 0],
    ]),
  );
  const lineRows = dy.shape[3]! + taps[2] - 1;
  const rows = dyRows.shape[0] - (taps[1] - 1) * lineRows - (taps[2] - 1);
  const dyColumns = tf.transpose(tf.slice(dyRows, 0, rows));
  const perTap = planesPerTap(inputs, padding, taps[0]).flatMap((planes) => {
    const tapGradient = (y: number, x: number): tf.Tensor =>
      tf.transpose(tf.matMul(dyColumns, tf.slice(asRows(planes), y * lineRows + x, rows)));
    return upTo(taps[1]).flatMap((y) => upTo(taps[2]).map((x) => tf.tidy(() => tapGradient(y, x))));
  });
  return tf.reshape(tf.concat(perTap), [...taps, -1, dy.shape[4]!]);
}

/** The gradient of `convolve` for its filter. */
export const convolveFilterGradient = defineKernel('Ops3dConvolveFilterGradient', filterGradient);
