// What the networks' graphs share. Volumes are [batch, channels, z, y, x].
import { elementCount } from '../dtypes.js';
import { modelMembers } from '../ensemble.js';
import type { ModelFile } from '../model.js';
import { copyView } from '../strided-view.js';
import type { Weights } from '../weights.js';
import type { OnnxGraph, OnnxValue } from './graph.js';

/** The axes of z, y and x in a volume. */
export const spatialAxes: readonly number[] = [2, 3, 4];

/** A volume's lengths along z, y and x. */
export const sidesOf = (graph: OnnxGraph, x: OnnxValue): OnnxValue => graph.op('Shape', [x], { start: 2 });

/** Adds a [z, y, x, a, b] filter, transposed to ONNX's [b, a, z, y, x]. A matrix is a 1×1×1 filter. */
export function addFilter(graph: OnnxGraph, name: string, { shape, data }: Weights[string]): OnnxValue {
  const stored = [1, 1, 1, ...shape].slice(-5);
  const order = [4, 3, 0, 1, 2];
  const view = {
    offset: 0,
    shape: order.map((axis) => stored[axis]),
    strides: order.map((axis) => elementCount(stored.slice(axis + 1))),
  };
  return graph.weight(name, { shape: view.shape, data: copyView(data, view) as Float32Array });
}

/** Adds a zero-padded ("same") convolution. `filter` and the optional `bias` are names in `weights`. */
export function convolve(
  graph: OnnxGraph,
  x: OnnxValue,
  weights: Weights,
  filter: string,
  bias?: string,
): OnnxValue {
  const reach = [1, 1, 1, ...weights[filter].shape].slice(-5, -2).map((side) => side >> 1);
  const inputs = [x, addFilter(graph, filter, weights[filter])];
  if (bias) inputs.push(graph.weight(bias, weights[bias]));
  return graph.op('Conv', inputs, { pads: [...reach, ...reach] });
}

/** Adds max pooling whose stride is its block size, by default 2×2×2. */
export const maxPool = (graph: OnnxGraph, x: OnnxValue, block: readonly number[] = [2, 2, 2]): OnnxValue =>
  graph.op('MaxPool', [x], { kernel_shape: block, strides: block });

/** Crops `rim` voxels from each face. `shift` moves the crop along z, y and x, by at most `rim`. */
export function cropRim(
  graph: OnnxGraph,
  x: OnnxValue,
  rim: number,
  shift: readonly number[] = [0, 0, 0],
): OnnxValue {
  const starts = shift.map((step) => step + rim);
  // An end of 0 would leave nothing.
  const ends = shift.map((step) => step - rim || Number.MAX_SAFE_INTEGER);
  return graph.op('Slice', [x, graph.ints(starts), graph.ints(ends), graph.ints(spatialAxes)]);
}

/** Builds each ensemble member's network with `add`, and averages their outputs. */
export function meanOverMembers(
  graph: OnnxGraph,
  model: ModelFile,
  add: (weights: Weights) => OnnxValue,
): OnnxValue {
  const each = modelMembers(model).map(({ weights }) => add(weights));
  if (each.length === 1) return each[0];
  const sum = each.reduce((total, next) => graph.op('Add', [total, next]));
  return graph.op('Div', [sum, graph.floats(each.length)]);
}
