// Convolutions of any filter size, stride, dilation and padding, as products with a window of the input.
import * as tf from '@tensorflow/tfjs-core';
import {
  type DilatedArgs,
  type FilterGradientArgs,
  type InputGradientArgs,
  activated,
  convolvedSize,
  filledTensor,
  tapsOf,
} from '@tomokit/ops3d/kernels';
import { range } from '@tomokit/wasm-emit';
import { windowGradient } from '../programs/window-gradient.js';
import { windowProduct } from '../programs/window-product.js';
import type { Window } from '../programs/window.js';
import { emptyTensor } from '../run/backend.js';
import { engine } from './stock.js';

type Placing = Pick<DilatedArgs, 'padding' | 'strides' | 'dilations'>;
const ones = [1, 1, 1];

const sizeOf = ({ shape }: tf.Tensor): number[] => shape.slice(1, 4);

/** Every index of a box, last axis fastest. */
const indicesOf = (size: readonly number[]): number[][] =>
  size.reduce<number[][]>(
    (outer, length) => outer.flatMap((index) => range(length).map((i) => [...index, i])),
    [[]],
  );

/** The input voxels that the first output voxel reads, in the filter's order. */
const voxelsOf = (taps: readonly number[], { padding, dilations = ones }: Placing): number[][] =>
  indicesOf(taps).map((tap) => tap.map((i, axis) => i * dilations[axis] - padding[axis][0]));

/** Leaves out the lattice if the window just reads each voxel in order, as a 1×1×1 convolution does. */
function windowOf(channels: number, lattice: NonNullable<Window['lattice']>): Window {
  const { counts, size, steps, taps } = lattice;
  const isPlain =
    taps.length === 1 &&
    size.every((length, axis) => length === counts[axis] && steps[axis] === 1 && taps[0][axis] === 0);
  return isPlain ? { channels } : { channels, lattice };
}

const inputWindow = (x: tf.Tensor, y: tf.Tensor, taps: readonly number[], placing: Placing): Window =>
  windowOf(x.shape[4]!, {
    counts: sizeOf(y),
    size: sizeOf(x),
    steps: placing.strides ?? ones,
    taps: voxelsOf(taps, placing),
  });

/** Convolves each of the joined inputs in turn, and adds the result to the sum so far. */
export function convolveAny(args: DilatedArgs): tf.Tensor {
  const { inputs, filter, dilations = ones } = args;
  const [taps, [channels, columns]] = [tapsOf(filter), filter.shape.slice(3)];
  const spans = taps.map((length, axis) => (length - 1) * dilations[axis] + 1);
  const shape = [inputs[0].shape[0], ...convolvedSize(inputs[0], spans, args), columns];
  let [sum, first] = [args.residual, 0];
  for (const x of inputs) {
    const y = emptyTensor(shape);
    const depth = x.shape[4]!;
    const starts = range(tf.util.sizeFromShape(taps)).map((tap) => (tap * channels + first) * columns);
    windowProduct(
      { input: inputWindow(x, y, taps, args), output: { channels: columns } },
      { weight: filter, layout: { depth, columns, depthStride: columns, columnStride: 1, starts } },
      { x, y, rows: y.size / columns, bias: first ? undefined : args.bias, residual: sum },
    );
    if (first) sum!.dispose();
    [sum, first] = [y, first + depth];
  }
  return activated([sum], args, true);
}

/** The input gradient, which is the transposed convolution. Input voxels one stride apart share their taps. */
export function convolveTransposed(args: InputGradientArgs): tf.Tensor {
  const { dy, filter, size, strides = ones, firstChannel, channels: columns } = args;
  const [channels, depth] = filter.shape.slice(3);
  const shape = [dy.shape[0], ...size, columns];
  const phases = indicesOf(strides).map((phase) => ({
    phase,
    counts: size.map((length, axis) => Math.ceil((length - phase[axis]) / strides[axis])),
    reaching: voxelsOf(tapsOf(filter), args)
      .map((tap, i) => ({
        start: (i * channels + firstChannel) * depth,
        from: tap.map((at, axis) => (phase[axis] - at) / strides[axis]),
      }))
      .filter(({ from }) => from.every(Number.isInteger)),
  }));
  const dx = phases.every(({ reaching }) => reaching.length > 0)
    ? emptyTensor(shape)
    : filledTensor(engine, shape, 0);
  for (const { phase, counts, reaching } of phases) {
    const rows = shape[0] * tf.util.sizeFromShape(counts);
    if (rows === 0 || reaching.length === 0) continue;
    const taps = reaching.map(({ from }) => from);
    const input = windowOf(depth, { counts, size: sizeOf(dy), steps: ones, taps });
    const output = windowOf(columns, { counts, size, steps: strides, taps: [phase] });
    const starts = reaching.map(({ start }) => start);
    const layout = { depth, columns, depthStride: 1, columnStride: depth, starts };
    windowProduct({ input, output }, { weight: filter, layout }, { x: dy, y: dx, rows });
  }
  return dx;
}

export function filterGradientAny(x: tf.Tensor, args: FilterGradientArgs): tf.Tensor {
  const { dy, taps } = args;
  return tf.reshape(windowGradient(x, dy, inputWindow(x, dy, taps, args)), [...taps, -1, dy.shape[4]!]);
}

/** The most output columns that one task can keep in its cache. */
const MOST_BLOCK_COLUMNS = 512;

/** Each input voxel's output block is one row of a matrix product, or of several if it is too wide. */
export function upConvolve({
  x,
  filter,
  bias,
}: {
  x: tf.Tensor;
  filter: tf.Tensor;
  bias?: tf.Tensor;
}): tf.Tensor {
  const [steps, counts, [channels, depth]] = [tapsOf(filter), sizeOf(x), filter.shape.slice(3)];
  const size = steps.map((step, axis) => step * counts[axis]);
  const y = emptyTensor([x.shape[0], ...size, channels]);
  const [places, together] = [indicesOf(steps), Math.max(1, Math.floor(MOST_BLOCK_COLUMNS / channels))];
  for (let first = 0; first < places.length; first += together) {
    const taps = places.slice(first, first + together);
    const layout = {
      depth,
      columns: taps.length * channels,
      depthStride: 1,
      columnStride: depth,
      starts: [first * channels * depth],
    };
    windowProduct(
      { input: { channels: depth }, output: { channels, lattice: { counts, size, steps, taps } } },
      { weight: filter, layout },
      { x, y, rows: x.size / depth, bias },
    );
  }
  return y;
}
