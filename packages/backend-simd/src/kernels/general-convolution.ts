// Convolutions of any filter size, stride, dilation and padding, as products with a window of the input.
import * as tf from '@tensorflow/tfjs-core';
import { type Geometry, filledTensor } from '@tomokit/ops3d/kernels';
import { range } from '@tomokit/wasm-emit';
import { windowGradient } from '../programs/window-gradient.js';
import { windowProduct } from '../programs/window-product.js';
import type { Window } from '../programs/window.js';
import { emptyTensor } from '../run/backend.js';
import { engine } from './stock.js';

const sizeOf = (shape: readonly number[]): number[] => shape.slice(1, 4);

/** Every index of a box, last axis fastest. */
const indicesOf = (size: readonly number[]): number[][] =>
  size.reduce<number[][]>(
    (outer, length) => outer.flatMap((index) => range(length).map((i) => [...index, i])),
    [[]],
  );

/** The input voxels that the first output voxel reads, in the filter's order. */
function tapsOf({ filterShape, dilations, padBefore }: Geometry): number[][] {
  return indicesOf(filterShape.slice(0, 3)).map((tap) =>
    tap.map((i, axis) => i * dilations[axis] - padBefore[axis]),
  );
}

function inputWindow(geometry: Geometry): Window {
  const { inShape, outShape, strides } = geometry;
  const lattice = { counts: sizeOf(outShape), size: sizeOf(inShape), steps: strides, taps: tapsOf(geometry) };
  return { channels: inShape[4], lattice };
}

export function convolveAny(x: tf.Tensor, filter: tf.Tensor, geometry: Geometry): tf.Tensor {
  const columns = geometry.filterShape[4];
  const y = emptyTensor(geometry.outShape);
  const layout = {
    depth: filter.size / columns,
    columns,
    depthStride: columns,
    columnStride: 1,
    starts: [0],
  };
  const windows = { input: inputWindow(geometry), output: { channels: columns } };
  windowProduct(windows, { weight: filter, layout }, { x, y, rows: y.size / columns });
  return y;
}

/** The input gradient, which is the transposed convolution. Input voxels one stride apart share their taps. */
export function convolveTransposed(
  dy: tf.Tensor,
  filter: tf.Tensor,
  geometry: Geometry,
  bias?: tf.Tensor,
): tf.Tensor {
  const { inShape, outShape, strides } = geometry;
  const [columns, depth] = geometry.filterShape.slice(3);
  const phases = indicesOf(strides).map((phase) => ({
    phase,
    counts: sizeOf(inShape).map((length, axis) => Math.ceil((length - phase[axis]) / strides[axis])),
    reaching: tapsOf(geometry)
      .map((tap, i) => ({
        start: i * columns * depth,
        from: tap.map((at, axis) => (phase[axis] - at) / strides[axis]),
      }))
      .filter(({ from }) => from.every(Number.isInteger)),
  }));
  const dx = phases.every(({ reaching }) => reaching.length > 0)
    ? emptyTensor(inShape)
    : filledTensor(engine, inShape, 0);
  for (const { phase, counts, reaching } of phases) {
    const rows = inShape[0] * tf.util.sizeFromShape(counts);
    if (rows === 0 || reaching.length === 0) continue;
    const taps = reaching.map(({ from }) => from);
    const input = { channels: depth, lattice: { counts, size: sizeOf(outShape), steps: [1, 1, 1], taps } };
    const output = {
      channels: columns,
      lattice: { counts, size: sizeOf(inShape), steps: strides, taps: [phase] },
    };
    const layout = {
      depth,
      columns,
      depthStride: 1,
      columnStride: depth,
      starts: reaching.map(({ start }) => start),
    };
    windowProduct({ input, output }, { weight: filter, layout }, { x: dy, y: dx, rows, bias });
  }
  return dx;
}

export function filterGradientAny(x: tf.Tensor, dy: tf.Tensor, geometry: Geometry): tf.Tensor {
  return tf.reshape(windowGradient(x, dy, inputWindow(geometry)), [...geometry.filterShape]);
}
