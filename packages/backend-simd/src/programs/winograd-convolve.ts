import type * as tf from '@tensorflow/tfjs-core';
import { call, loop, range, vectorsOf } from '../emit/control.js';
import type { Int } from '../emit/int.js';
import { FLOAT_BYTES, LANES, Vec } from '../emit/vec.js';
import { activeBackend, emptyTensor } from '../run/backend.js';
import { CACHE_LINE_BYTES, roundUp } from '../run/heap.js';
import { defineProgram } from '../run/program.js';
import type { Block } from '../run/store.js';
import { BLOCK_ROWS, PANEL_BYTES, PANEL_COLUMNS, multiply, spreadStride } from './multiply.js';
import { type FilterLayout, transformFilter, transformedStrides } from './winograd-filter.js';
import {
  type Image,
  type Tiling,
  loadTile,
  locateTile,
  matricesOf,
  planTiling,
  readPoints,
  strides,
} from './winograd-tiles.js';
import { TRANSFORM_SCRATCH_BYTES, transformTile } from './winograd-transform.js';
import { GROUP_CHANNELS, type Parts, evenParts, inChannelGroups, part } from './split.js';

interface Plan {
  readonly inputs: readonly Image[];
  readonly output: Image;
  readonly layout: FilterLayout;
  readonly pad: number;
  readonly relu: boolean;
  readonly tiling: Tiling;
  /** What one task covers. */
  readonly blockTiles: number;
  readonly columns: Parts;
}

type Args = {
  inputs: readonly tf.Tensor[];
  transformed: Block;
  bias?: tf.Tensor;
  output: tf.Tensor;
  tiles: number;
};

/** Emits the transform of one tile back to voxels, with bias and ReLU. */
function storeTile(
  { tiling, output, relu }: Plan,
  tile: Int,
  source: { from: Int; pointStride: number; channels: Int },
  { to, bias, scratch, discard }: { to: Int; bias?: Int; scratch: Int; discard: Int },
): void {
  const [, zStride, yStride, xStride] = strides(output);
  const { offset: tileOffset, ...corner } = locateTile(tiling, tile, output, 0);
  inChannelGroups(source.channels, output.channels, (offset, channels) => {
    const vectors = vectorsOf(channels);
    const ends = { from: source.from.add(offset), to: to.add(tileOffset).add(offset) };
    call({ ...corner, ...ends, bias: bias?.add(offset) ?? 0, scratch, discard }, (given) =>
      transformTile({
        matrices: matricesOf(tiling.sides, 'output'),
        vectors: vectors.length,
        scratch: given.scratch,
        readLine: readPoints(tiling, given.from, source.pointStride),
        writeLine(y, x) {
          const inside = given.y.add(y).below(output.size[1]).and(given.x.add(x).below(output.size[2]));
          const line = given.to.step(y, yStride).step(x, xStride);
          const voxels = range(tiling.sides[0]).map((z) =>
            inside.and(given.z.add(z).below(output.size[0])).choose(line.add(z * zStride), given.discard),
          );
          return (z, vector, value) => {
            const { offset, lanes } = vectors[vector];
            const biased = bias ? value.add(Vec.load(given.bias, offset)) : value;
            (relu ? biased.atLeast(0) : biased).store(voxels[z], offset, lanes);
          };
        },
      }),
    );
  });
}

const program = defineProgram<Plan, Args>((plan, { task, args, scratch }) => {
  const { tiling, layout, blockTiles, pad } = plan;
  const [columnPart, block] = task.unravel(args.tiles.add(blockTiles - 1).div(blockTiles));
  const tiles = part(block, blockTiles, args.tiles);
  const columns = part(columnPart, plan.columns.size, layout.columns);

  const starts = plan.inputs.map((_, i) =>
    plan.inputs.slice(0, i).reduce((sum, { channels }) => sum + channels, 0),
  );
  const inRow = roundUp(starts.at(-1)! + roundUp(plan.inputs.at(-1)!.channels, LANES), LANES) * FLOAT_BYTES;
  const outRow = roundUp(Math.min(plan.columns.size, layout.columns), PANEL_COLUMNS) * FLOAT_BYTES;
  const [inPoint, outPoint] = [inRow, outRow].map((row) => spreadStride(blockTiles * row));
  const [inputs, products] = [inPoint, outPoint].map((stride) => scratch(tiling.points * stride));
  const tileScratch = scratch(TRANSFORM_SCRATCH_BYTES);

  loop(tiles.length, (row) =>
    plan.inputs.forEach((image, i) =>
      loadTile({
        tiling,
        matrices: matricesOf(tiling.sides, 'input'),
        image,
        pad,
        tile: tiles.first.add(row),
        from: args.inputs[i],
        channels: image.channels,
        to: inputs.step(row, inRow).add(starts[i] * FLOAT_BYTES),
        pointStride: inPoint,
        scratch: tileScratch,
      }),
    ),
  );

  const { panelStride, pointStride } = transformedStrides(layout);
  const weights = args.transformed.step(columns.first.div(PANEL_COLUMNS), panelStride);
  loop(tiling.points, (point) =>
    multiply({
      rows: tiles.length,
      columns: columns.length,
      depth: layout.depth,
      a: { address: inputs.step(point, inPoint), rowStride: inRow, depthStride: FLOAT_BYTES },
      b: { address: weights.step(point, pointStride), panelStride, depthStride: PANEL_BYTES },
      c: { address: products.step(point, outPoint), rowStride: outRow },
    }),
  );

  const target = {
    to: args.output.step(columns.first, FLOAT_BYTES),
    bias: args.bias?.step(columns.first, FLOAT_BYTES),
    scratch: tileScratch,
    discard: scratch(CACHE_LINE_BYTES),
  };
  loop(tiles.length, (row) => {
    const source = { from: products.step(row, outRow), pointStride: outPoint, channels: columns.length };
    storeTile(plan, tiles.first.add(row), source, target);
  });
});

/** A task's transformed tiles should stay in a core's own cache; wide layers must instead reuse their weights. */
const CACHED_BYTES = 2 ** 18;
const FEWEST_BLOCK_TILES = 32;
/** With fewer tasks than this, the output channels are split too, at the price of repeating input transforms. */
const WANTED_TASKS = 8;
const FEWEST_TASK_COLUMNS = 128;

export const imageOf = ({ shape }: tf.Tensor): Image => ({ size: shape.slice(1, 4), channels: shape[4]! });

/** A 3×3×3 convolution of joined inputs by Winograd's method. */
export function winogradConvolve(
  inputs: readonly tf.Tensor[],
  filter: tf.Tensor,
  {
    layout,
    pad,
    bias,
    relu = false,
  }: { layout: FilterLayout; pad: number; bias?: tf.Tensor; relu?: boolean },
): tf.Tensor {
  const size = imageOf(inputs[0]).size.map((length) => length + 2 * pad - 2);
  const output = emptyTensor([inputs[0].shape[0], ...size, layout.columns]);
  const tiling = planTiling(size);
  const tiles = output.shape[0] * tiling.perSample;
  const tileBytes =
    tiling.points * (roundUp(layout.depth, LANES) + roundUp(layout.columns, PANEL_COLUMNS)) * FLOAT_BYTES;
  const blocks = evenParts(tiles, Math.max(FEWEST_BLOCK_TILES, CACHED_BYTES / tileBytes), BLOCK_ROWS);
  const widest = Math.max(FEWEST_TASK_COLUMNS, (layout.columns * blocks.count) / WANTED_TASKS);
  const columns = evenParts(layout.columns, widest, GROUP_CHANNELS);
  const plan = {
    inputs: inputs.map(imageOf),
    output: imageOf(output),
    layout,
    pad,
    relu,
    tiling,
    blockTiles: blocks.size,
    columns,
  };

  activeBackend().withDerived(
    filter,
    JSON.stringify([layout, tiling.sides]),
    () => transformFilter(filter, layout, tiling),
    (transformed) =>
      program(plan, blocks.count * columns.count, { inputs, transformed, bias, output, tiles }),
  );
  return output;
}
