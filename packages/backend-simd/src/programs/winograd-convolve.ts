import type * as tf from '@tensorflow/tfjs-core';
import type { ConvolveArgs, Tiling } from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, type Int, Vec, call, lanesFor, loop, range, vectorsOf } from '@tomokit/wasm-emit';
import { activeBackend, activeTarget, emptyTensor } from '../run/backend.js';
import { CACHE_LINE_BYTES, roundUp } from '../run/heap.js';
import { defineProgram } from '../run/program.js';
import type { Block } from '../run/store.js';
import { multiply, rowStrideOf, spreadStride } from './multiply.js';
import { type FilterLayout, transformFilter, transformedLayout } from './winograd-filter.js';
import { type Image, loadTile, locateTile, matricesOf, readPoints, strides } from './winograd-tiles.js';
import { TRANSFORM_SCRATCH_BYTES, transformTile } from './winograd-transform.js';
import { planConvolution } from './winograd-plan.js';
import { type Parts, inChannelGroups, paddedChannels, part } from './split.js';

interface Plan {
  readonly inputs: readonly Image[];
  readonly output: Image;
  readonly layout: FilterLayout;
  readonly before: readonly number[];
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
  residual?: tf.Tensor;
  output: tf.Tensor;
  tiles: number;
};

/** Emits the transform of one tile back to voxels, with bias, residual and ReLU. */
function storeTile(
  { tiling, output, relu }: Plan,
  tile: Int,
  source: { from: Int; pointStride: number; channels: Int },
  {
    to,
    bias,
    toResidual,
    scratch,
    discard,
  }: { to: Int; bias?: Int; toResidual?: Int; scratch: Int; discard: Int },
): void {
  const [, zStride, yStride, xStride] = strides(output);
  const { offset: tileOffset, ...corner } = locateTile(tiling, tile, output);
  inChannelGroups(source.channels, output.channels, (offset, channels) => {
    const vectors = vectorsOf(channels);
    const ends = { from: source.from.add(offset), to: to.add(tileOffset).add(offset) };
    call({ ...corner, ...ends, bias: bias?.add(offset), toResidual, scratch, discard }, (given) =>
      transformTile({
        matrices: matricesOf(tiling, 'output'),
        vectors: vectors.length,
        scratch: given.scratch,
        readLine: readPoints(tiling, given.from, source.pointStride),
        writeLine(y, x) {
          const inside = given.y.add(y).below(output.size[1]).and(given.x.add(x).below(output.size[2]));
          const line = given.to.step(y, yStride).step(x, xStride);
          const voxels = range(tiling.sides[0]).map((z) =>
            inside.and(given.z.add(z).below(output.size[0])).choose(line.add(z * zStride), given.discard),
          );
          const residuals =
            toResidual &&
            voxels.map((voxel) => voxel.equals(given.discard).choose(0, voxel.add(given.toResidual)));
          return (z, vector, value) => {
            const { offset, lanes } = vectors[vector];
            if (bias) value = value.add(Vec.load(given.bias, offset));
            if (residuals) value = value.add(Vec.load(residuals[z], offset));
            (relu ? value.atLeast(0) : value).store(voxels[z], offset, lanes);
          };
        },
      }),
    );
  });
}

const program = defineProgram<Plan, Args>((plan, { task, args, scratch }) => {
  const { tiling, layout, blockTiles, before } = plan;
  const [columnPart, block] = task.unravel(args.tiles.add(blockTiles - 1).div(blockTiles));
  const tiles = part(block, blockTiles, args.tiles);
  const columns = part(columnPart, plan.columns.size, layout.columns);

  const starts = plan.inputs.map((_, i) =>
    plan.inputs.slice(0, i).reduce((sum, { channels }) => sum + channels, 0),
  );
  const { panel, panelStride, pointStride } = transformedLayout(layout);
  const { lanes } = activeTarget();
  const inFloats = Math.max(
    ...plan.inputs.map(({ channels }, i) => starts[i] + paddedChannels(channels, lanes)),
  );
  const [inRow, outRow] = [
    roundUp(inFloats, lanesFor(inFloats)),
    roundUp(Math.min(plan.columns.size, layout.columns), panel.columns),
  ].map(rowStrideOf);
  // Each point's products replace the inputs of the point before, which are spent and still in the cache.
  const tilePoint = spreadStride(blockTiles * Math.max(inRow, outRow));
  const products = scratch((tiling.points + 1) * tilePoint);
  const inputs = products.add(tilePoint);
  const tileScratch = scratch(TRANSFORM_SCRATCH_BYTES);

  loop(tiles.length, (row) =>
    plan.inputs.forEach((image, i) =>
      loadTile({
        tiling,
        matrices: matricesOf(tiling, 'input'),
        image,
        before,
        tile: tiles.first.add(row),
        from: args.inputs[i],
        channels: image.channels,
        to: inputs.step(row, inRow).add(starts[i] * FLOAT_BYTES),
        pointStride: tilePoint,
        scratch: tileScratch,
      }),
    ),
  );

  const weights = args.transformed.step(columns.first.div(panel.columns), panelStride);
  loop(tiling.points, (point) =>
    multiply({
      panel,
      fetchesFor: blockTiles,
      rows: tiles.length,
      columns: columns.length,
      depth: layout.depth,
      a: { address: inputs.step(point, tilePoint), rowStride: inRow, depthStride: FLOAT_BYTES },
      b: { address: weights.step(point, pointStride), panelStride, depthStride: panel.bytes },
      c: { address: products.step(point, tilePoint), rowStride: outRow },
    }),
  );

  const target = {
    to: args.output.step(columns.first, FLOAT_BYTES),
    bias: args.bias?.step(columns.first, FLOAT_BYTES),
    toResidual: args.residual?.sub(args.output),
    scratch: tileScratch,
    discard: scratch(CACHE_LINE_BYTES),
  };
  loop(tiles.length, (row) => {
    const source = { from: products.step(row, outRow), pointStride: tilePoint, channels: columns.length };
    storeTile(plan, tiles.first.add(row), source, target);
  });
});

export const imageOf = ({ shape }: tf.Tensor): Image => ({ size: shape.slice(1, 4), channels: shape[4]! });

/** A convolution of joined inputs with a small cubic filter, by Winograd's method. */
export function winogradConvolve(
  { inputs, filter, padding, bias, residual, relu = false }: ConvolveArgs,
  layout: FilterLayout,
): tf.Tensor {
  const [batch, taps] = [inputs[0].shape[0], filter.shape[0]];
  const size = imageOf(inputs[0]).size.map(
    (length, axis) => length + padding[axis][0] + padding[axis][1] - taps + 1,
  );
  const output = emptyTensor([batch, ...size, layout.columns]);
  const { tiling, tiles, blocks, columns } = planConvolution(
    { batch, size, taps, inputs: layout.depth, outputs: layout.columns },
    activeBackend().pool,
  );
  const plan = {
    inputs: inputs.map(imageOf),
    output: imageOf(output),
    layout,
    before: padding.map(([before]) => before),
    relu,
    tiling,
    blockTiles: blocks.size,
    columns,
  };

  activeBackend().withDerived(
    filter,
    JSON.stringify([layout, tiling.spans]),
    () => transformFilter(filter, layout, tiling),
    (transformed) =>
      program(plan, blocks.count * columns.count, { inputs, transformed, bias, residual, output, tiles }),
  );
  return output;
}
