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

/** A filter of [z, y, x, a, b] as [b, a, z, y, x]. A matrix is a filter of one voxel. */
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

/** Convolves with the weight `filter`, and adds the weight `bias` if one is named. Zeros keep the sides. */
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

/** The maximum of each block of voxels. */
export const maxPool = (graph: OnnxGraph, x: OnnxValue, block: readonly number[] = [2, 2, 2]): OnnxValue =>
  graph.op('MaxPool', [x], { kernel_shape: block, strides: block });

/** A volume without `rim` voxels at each face. `shift` moves the box by up to that much, along z, y and x. */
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

/** The mean of what `add` makes of each network of an ensemble. A plain model has one. */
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
