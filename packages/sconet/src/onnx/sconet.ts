import type { Weights } from '@tomokit/model-file';
import { checkWeights } from '@tomokit/model-file/internal';
import type { OnnxGraph, OnnxValue } from '@tomokit/model-file/onnx';
import type { SconetConfig } from '../config.js';
import { gridSpan } from '../grid.js';
import { blockCount, levelCount, sconetWeightShapes } from '../parameters.js';
import { type Network, dense, occupancyDecoder, residualBlock, sample, unet } from './layers.js';

/** The values of a graph that `addSconet` reads. */
export interface SconetInputs {
  /** [batch, points, 3] */
  readonly positions: OnnxValue;
  /** [batch, points, descriptorSize] */
  readonly descriptors: OnnxValue;
  /** [batch, queries, 3] */
  readonly queries: OnnxValue;
}

/** The cell of each point, as [batch, points, 1], and how many cells there are. */
interface Cells {
  readonly ofPoint: OnnxValue;
  readonly count: number;
}

const int64 = 7;

/** From 0 up to 1, by the same 32-bit steps as `cellsOf`. */
function acrossGrid(graph: OnnxGraph, positions: OnnxValue): OnnxValue {
  const share = graph.op('Add', [graph.op('Div', [positions, graph.floats(gridSpan)]), graph.floats(0.5)]);
  const isInside = graph.op('Less', [share, graph.floats(1)]);
  return graph.op('Where', [isInside, graph.op('Relu', [share]), graph.floats(0.999)]);
}

function findCells(graph: OnnxGraph, positions: OnnxValue, side: number): Cells {
  const indices = graph.op('Floor', [graph.op('Mul', [acrossGrid(graph, positions), graph.floats(side)])]);
  const offsets = graph.op('Mul', [indices, graph.floats([1, side, side ** 2])]);
  const cell = graph.op('ReduceSum', [offsets, graph.ints([2])]);
  return { ofPoint: graph.op('Cast', [cell], { to: int64 }), count: side ** 3 };
}

const cellOfEach = (graph: OnnxGraph, features: OnnxValue, { ofPoint }: Cells): OnnxValue =>
  graph.op('Expand', [ofPoint, graph.op('Shape', [features])]);

/** The sum or maximum over each cell's points: [batch, cells, channels]. An empty cell has 0 or −∞. */
function scatter(graph: OnnxGraph, features: OnnxValue, cells: Cells, reduction: 'add' | 'max'): OnnxValue {
  const [batch, channels] = [0, 2].map((axis) =>
    graph.op('Shape', [features], { start: axis, end: axis + 1 }),
  );
  const shape = graph.op('Concat', [batch, graph.ints([cells.count]), channels], { axis: 0 });
  const empty = graph.op('Expand', [graph.floats(reduction === 'add' ? 0 : -Infinity), shape]);
  return graph.op('ScatterElements', [empty, cellOfEach(graph, features, cells), features], {
    axis: 1,
    reduction,
  });
}

function pool(
  graph: OnnxGraph,
  features: OnnxValue,
  cells: Cells,
  pooling: SconetConfig['pooling'],
): OnnxValue {
  const [zero, one] = [graph.floats(0), graph.floats(1)];
  const counts = scatter(graph, graph.op('Expand', [one, graph.op('Shape', [cells.ofPoint])]), cells, 'add');
  return pooling === 'mean'
    ? graph.op('Div', [scatter(graph, features, cells, 'add'), graph.op('Max', [counts, one])])
    : graph.op('Where', [graph.op('Greater', [counts, zero]), scatter(graph, features, cells, 'max'), zero]);
}

function pointNet(network: Network, positions: OnnxValue, cells: Cells): OnnxValue {
  const { graph } = network;
  let x = residualBlock(network, dense(network, positions, 'points.input'), 'points.block0');
  for (let block = 1; block < blockCount; block++) {
    const maxima = graph.op(
      'GatherElements',
      [scatter(graph, x, cells, 'max'), cellOfEach(graph, x, cells)],
      { axis: 1 },
    );
    x = residualBlock(network, graph.op('Concat', [x, maxima], { axis: 2 }), `points.block${block}`);
  }
  return dense(network, x, 'points.output');
}

/** Adds what `Sconet`'s `encode` and `decode` compute to an ONNX graph. Gives logits of [batch, queries, classes]. */
export function addSconet(
  graph: OnnxGraph,
  { positions, descriptors, queries }: SconetInputs,
  config: SconetConfig,
  weights: Weights,
): OnnxValue {
  checkWeights(weights, sconetWeightShapes(config));
  const { gridSize: side, pooling } = config;
  const network = { graph, weights };
  const cells = findCells(graph, positions, side);
  const features = graph.op('Concat', [pointNet(network, positions, cells), descriptors], { axis: 2 });
  const pooled = graph.op('Transpose', [pool(graph, features, cells, pooling)], { perm: [0, 2, 1] });
  const latent = unet(
    network,
    graph.op('Reshape', [pooled, graph.ints([0, 0, side, side, side])]),
    levelCount,
  );
  const at = graph.op('Sub', [
    graph.op('Mul', [acrossGrid(graph, queries), graph.floats(2)]),
    graph.floats(1),
  ]);
  return occupancyDecoder(network, sample(graph, latent, at, 'centres'));
}
