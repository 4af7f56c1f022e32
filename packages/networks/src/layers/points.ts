import * as tf from '@tensorflow/tfjs-core';
import type { OnnxGraph, OnnxValue } from '@tomokit/model-file/onnx';
import { sampleTrilinear } from '@tomokit/ops3d';
import { TomokitError } from '@tomokit/volume';
import { type Holding, type Layer, type Value, apply, channelsOf } from '../value.js';

/** How many x, y, z triples there are. It must be one or more. */
export function countPositions(positions: Float32Array): number {
  if (positions?.length && positions.length % 3 === 0) return positions.length / 3;
  throw new TomokitError('bad-argument', 'positions come as one or more x, y, z triples');
}

const rowsLayer: Layer<{ points: Holding<Float32Array> }, number> = {
  shape: ({ points }) => points.shape,
  run: ({ points }, { settings: cell, shape }) =>
    tf.tensor(cell === 1 ? points : points.map((index) => (index + 0.5) / cell - 0.5), [...shape]),
  onnx: ({ points }, { settings: cell }, graph) =>
    cell === 1
      ? points
      : graph.op('Add', [graph.op('Div', [points, graph.floats(cell)]), graph.floats(0.5 / cell - 0.5)]),
};

/**
 * Turns an input of points into a tensor of [points, channels]. With `cellVoxels`, it also converts
 * continuous voxel indices to indices into a coarser grid, whose cells are that many voxels wide.
 */
export const rowsOf = (points: Holding<Float32Array>, cellVoxels = 1): Value =>
  apply(rowsLayer, { points }, cellVoxels);

/** Scales continuous x, y, z voxel indices to −1…1 between the volume's outer faces, as GridSample needs. */
export function acrossFaces(graph: OnnxGraph, volume: OnnxValue, indices: OnnxValue): OnnxValue {
  const float32 = 1;
  const sides = graph.op('Gather', [graph.op('Shape', [volume]), graph.ints([4, 3, 2])]);
  const halfSides = graph.op('Mul', [graph.op('Cast', [sides], { to: float32 }), graph.floats(0.5)]);
  const fromCorner = graph.op('Add', [indices, graph.floats(0.5)]);
  return graph.op('Sub', [graph.op('Div', [fromCorner, halfSides]), graph.floats(1)]);
}

/** The layer of `sample`, for rewrites. Only they set `residual`. */
export const sampleLayer: Layer<{ grid: Value; indices: Value; residual?: Value }, undefined> = {
  shape: ({ grid, indices }) => [indices.shape[0], channelsOf(grid)],
  run: ({ grid, indices, residual }) =>
    sampleTrilinear(tf.squeeze(grid, [0]), indices, { outside: 'clamp', residual }),
  onnx({ grid, indices }, _, graph) {
    const at = graph.op('Unsqueeze', [acrossFaces(graph, grid, indices), graph.ints([1, 2])]);
    const values = graph.op('GridSample', [grid, at], { padding_mode: 'border' });
    return graph.op('Transpose', [graph.op('Squeeze', [values, graph.ints([2, 3])])], { perm: [0, 2, 1] });
  },
  saves: ({ operands }) => [operands.indices],
};

/** Samples `grid`, a batch of one, trilinearly at rows of continuous x, y, z indices. Its edges repeat. */
export const sample = (grid: Value, indices: Value): Value =>
  apply(sampleLayer, { grid, indices }, undefined);
