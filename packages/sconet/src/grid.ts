// How points meet the latent grid: SCONet's own layers.
import * as tf from '@tensorflow/tfjs-core';
import type { OnnxGraph, OnnxValue } from '@tomokit/model-file/onnx';
import { type Holding, type Layer, type Value, apply, channelsOf } from '@tomokit/networks';
import {
  type Grouping,
  gatherFromCells,
  groupPoints,
  scatterMax,
  scatterMean,
  withoutEmptyCells,
} from '@tomokit/ops3d';
import { type Formula, evaluateFormula } from '@tomokit/ops3d/kernels';
import { TomokitError } from '@tomokit/volume';

/** The latent grid is a cube of this side, centred on 0, in the network's coordinates. */
export const gridSpan = 1.101;

const span32 = Math.fround(gridSpan);

const notANumber = () => new TomokitError('bad-argument', 'a position is not a number');

/** Maps a coordinate to [0, 1) across the grid, in float32 so that points fall in the authors' cells. */
function acrossGrid(coordinate: number): number {
  const share = Math.fround(Math.fround(coordinate / span32) + 0.5);
  if (Number.isNaN(share)) throw notANumber();
  return share >= 1 ? 0.999 : share < 0 ? 0 : share;
}

/** `acrossGrid` times the last cell's index, on the backend, since queries come in millions. */
const toIndices: Formula = ({ add, constant, div, gate, min, mul, relu, sub }, coordinate, last) => {
  const share = min(relu(add(div(coordinate, constant(span32)), constant(0.5))), constant(1));
  const [room, beyond] = [sub(constant(1), share), constant(0.999)];
  return [mul(add(gate(share, room), sub(beyond, gate(beyond, room))), last)];
};

/** The same steps in ONNX. */
function addAcrossGrid(graph: OnnxGraph, positions: OnnxValue): OnnxValue {
  const share = graph.op('Add', [graph.op('Div', [positions, graph.floats(gridSpan)]), graph.floats(0.5)]);
  const isInside = graph.op('Less', [share, graph.floats(1)]);
  return graph.op('Where', [isInside, graph.op('Relu', [share]), graph.floats(0.999)]);
}

/** The cell that each point is written to, with x fastest. */
export function cellsOf(positions: Float32Array, gridSize: number): Int32Array {
  const cells = new Int32Array(positions.length / 3);
  for (let n = 0; n < cells.length; n++)
    for (let axis = 2; axis >= 0; axis--) {
      cells[n] = cells[n] * gridSize + Math.floor(acrossGrid(positions[3 * n + axis]) * gridSize);
    }
  return cells;
}

type Points = Holding<Float32Array>;
type Cells = Holding<Grouping>;
type Pooling = 'mean' | 'max';
const int64 = 7;
const nothing = (): Value[] => [];

/** Groups points by cell, with nominal shape [points, cells]. In ONNX: cell indices, [batch, points, 1]. */
const cellsLayer: Layer<{ positions: Points }, number> = {
  plain: true,
  shape: ({ positions }, side) => [positions.shape[0], side ** 3],
  run: ({ positions }, { settings: side }) => groupPoints(cellsOf(positions, side), side ** 3),
  onnx({ positions }, { settings: side }, graph) {
    const indices = graph.op('Floor', [
      graph.op('Mul', [addAcrossGrid(graph, positions), graph.floats(side)]),
    ]);
    const offsets = graph.op('Mul', [indices, graph.floats([1, side, side ** 2])]);
    return graph.op('Cast', [graph.op('ReduceSum', [offsets, graph.ints([2])])], { to: int64 });
  },
};
export const groupByCell = (positions: Points, side: number): Cells =>
  apply(cellsLayer, { positions }, side) as Value as Cells;

const occupiedLayer: Layer<{ cells: Cells }, undefined> = {
  plain: true,
  shape: ({ cells }) => cells.shape,
  run: ({ cells }) => withoutEmptyCells(cells),
  onnx: ({ cells }) => cells,
};
export const occupiedOf = (cells: Cells): Cells =>
  apply(occupiedLayer, { cells }, undefined) as Value as Cells;

const cellOfEach = (graph: OnnxGraph, x: OnnxValue, cells: OnnxValue): OnnxValue =>
  graph.op('Expand', [cells, graph.op('Shape', [x])]);

const poolLayer: Layer<{ x: Value; cells: Cells }, Pooling> = {
  shape: ({ x, cells: { layer, shape } }) => [
    layer === occupiedLayer ? Math.min(...shape) : shape[1],
    channelsOf(x),
  ],
  run: ({ x, cells }, { settings }) => (settings === 'mean' ? scatterMean : scatterMax)(x, cells),
  onnx({ x, cells }, value, graph) {
    const [zero, one] = [graph.floats(0), graph.floats(1)];
    function scatter(values: OnnxValue, channels: number, reduction: 'add' | 'max'): OnnxValue {
      const sizes = [
        graph.op('Shape', [values], { end: 1 }),
        graph.ints([value.operands.cells.shape[1], channels]),
      ];
      const empty = graph.op('Expand', [
        graph.floats(reduction === 'add' ? 0 : -Infinity),
        graph.op('Concat', sizes, { axis: 0 }),
      ]);
      return graph.op('ScatterElements', [empty, cellOfEach(graph, values, cells), values], {
        axis: 1,
        reduction,
      });
    }
    const counts = scatter(graph.op('Expand', [one, graph.op('Shape', [cells])]), 1, 'add');
    return value.settings === 'mean'
      ? graph.op('Div', [scatter(x, channelsOf(value), 'add'), graph.op('Max', [counts, one])])
      : graph.op('Where', [graph.op('Greater', [counts, zero]), scatter(x, channelsOf(value), 'max'), zero]);
  },
  saves: (value) => (value.settings === 'max' ? [value.operands.x, value] : []),
};
/** From each point's values to each cell's. An empty cell has 0. */
export const poolCells = (x: Value, cells: Cells, pooling: Pooling): Value =>
  apply(poolLayer, { x, cells }, pooling);

export const gatherLayer: Layer<{ x: Value; cells: Cells }, undefined> = {
  shape: ({ x, cells }) => [cells.shape[0], channelsOf(x)],
  run: ({ x, cells }) => gatherFromCells(x, cells),
  onnx: ({ x, cells }, value, graph) =>
    graph.op('GatherElements', [x, graph.op('Expand', [cells, graph.ints([1, 1, channelsOf(value)])])], {
      axis: 1,
    }),
  saves: nothing,
};
/** Gives each point its cell's values. */
export const gatherCells = (x: Value, cells: Cells): Value => apply(gatherLayer, { x, cells }, undefined);

const gridLayer: Layer<{ x: Value }, number> = {
  shape: ({ x }, side) => [1, side, side, side, channelsOf(x)],
  run: ({ x }, { shape }) => tf.reshape(x, [...shape]),
  onnx: ({ x }, { settings: side }, graph) =>
    graph.op('Reshape', [
      graph.op('Transpose', [x], { perm: [0, 2, 1] }),
      graph.ints([0, 0, side, side, side]),
    ]),
  saves: nothing,
};
export const asGrid = (x: Value, side: number): Value => apply(gridLayer, { x }, side);

const readingLayer: Layer<{ queries: Points }, number> = {
  shape: ({ queries }) => queries.shape,
  run({ queries }, { settings: side, shape }) {
    if (queries.includes(NaN)) throw notANumber();
    const operands = [tf.tensor(queries), tf.scalar(side - 1)];
    return tf.reshape(evaluateFormula({ formula: toIndices, operands })[0], [...shape]);
  },
  onnx: ({ queries }, { settings: side }, graph) =>
    graph.op('Mul', [addAcrossGrid(graph, queries), graph.floats(side - 1)]),
};
/**
 * The continuous indices that queries read. They put the first and last cells on the cube's faces,
 * up to half a cell from where points are written. The authors' weights depend on that.
 */
export const readingIndices = (queries: Points, side: number): Value =>
  apply(readingLayer, { queries }, side);
