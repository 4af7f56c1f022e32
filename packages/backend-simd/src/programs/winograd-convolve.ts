import type * as tf from '@tensorflow/tfjs-core';
import { type ConvolveArgs, type Tiling, convolvedSize, tapsOf } from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, Int, Vec, call, lanesFor, loop, range, roundUp, vectorsOf } from '@tomokit/wasm-emit';
import { activeBackend, activeTarget, emptyTensor } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import type { Block } from '../run/store.js';
import { multiply, rowStrideOf, spreadStride } from './multiply.js';
import { type FilterLayout, transformFilter, transformedLayout } from './winograd-filter.js';
import {
  type Image,
  isUncached,
  loadTile,
  locateTile,
  matricesOf,
  readPoints,
  strides,
} from './winograd-tiles.js';
import { TRANSFORM_SCRATCH_BYTES, transformTile } from './winograd-transform.js';
import { planConvolution } from './winograd-plan.js';
import { type Parts, inChannelGroups, paddedChannels, part } from './split.js';

interface Plan {
  readonly inputs: readonly Image[];
  readonly output: Image;
  readonly layout: FilterLayout;
  readonly before: readonly number[];
  /** The activation's slope below zero: 1 for no activation. */
  readonly slope: number;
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

/** Emits the transform of one tile back to voxels, with bias, residual and activation. */
function storeTile(
  { tiling, output, slope }: Plan,
  tile: Int,
  source: { from: Int; pointStride: number; channels: Int },
  { to, bias, toResidual, scratch }: { to: Int; bias?: Int; toResidual?: Int; scratch: Int },
): void {
  const [, zStride, yStride, xStride] = strides(output);
  const { offset: tileOffset, ...corner } = locateTile(tiling, tile, output);
  const [depth, height, width] = [corner.z, corner.y, corner.x].map((first, axis) =>
    Int.of(output.size[axis]).sub(first).min(tiling.sides[axis]),
  );
  inChannelGroups(source.channels, output.channels, (offset, channels) => {
    const vectors = vectorsOf(channels);
    const ends = { from: source.from.add(offset), to: to.add(tileOffset).add(offset) };
    call({ depth, height, width, ...ends, bias: bias?.add(offset), toResidual, scratch }, (given) => {
      // Planes past the end are stored on the last plane first, so its true values overwrite them.
      const planes = range(tiling.sides[0]).map((z) =>
        z ? given.depth.sub(1).min(z).mul(zStride) : Int.of(0),
      );
      const biases = bias && vectors.map(({ offset }) => Vec.load(given.bias, offset));
      const store = (voxel: Int, vector: number, value: Vec): void => {
        const { offset, lanes } = vectors[vector];
        if (biases) value = value.add(biases[vector]);
        if (toResidual) value = value.add(Vec.load(voxel.add(given.toResidual), offset));
        (slope === 1 ? value : value.atLeast(slope && value.mul(slope))).store(voxel, offset, lanes);
        if (!vector && isUncached(output)) voxel.prefetch(tiling.sides[2] * xStride);
      };
      transformTile({
        matrices: matricesOf(tiling, 'output'),
        vectors: vectors.length,
        scratch: given.scratch,
        kept: [given.height, given.width],
        readLine: readPoints(tiling, given.from, source.pointStride),
        writeLine: (y) => (x) => {
          const [line, values] = [given.to.step(y, yStride).step(x, xStride), Array<Vec>()];
          return (z, vector, value) => {
            values[z] = value;
            if (z === planes.length - 1) for (; z >= 0; z--) store(line.add(planes[z]), vector, values[z]);
          };
        },
      });
    });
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
  // Each point's products overwrite the previous point's inputs, which are used up and still in the cache.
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
  };
  loop(tiles.length, (row) => {
    const source = { from: products.step(row, outRow), pointStride: tilePoint, channels: columns.length };
    storeTile(plan, tiles.first.add(row), source, target);
  });
});

export const imageOf = ({ shape }: tf.Tensor): Image => ({ size: shape.slice(1, 4), channels: shape[4]! });

/** A convolution of joined inputs with a small filter, by Winograd's method. */
export function winogradConvolve(
  { inputs, filter, padding, strides, bias, residual, relu, leakyRelu }: ConvolveArgs,
  layout: FilterLayout,
): tf.Tensor {
  const [batch, taps] = [inputs[0].shape[0], tapsOf(filter)];
  const size = convolvedSize(inputs[0], taps, { padding, strides });
  const output = emptyTensor([batch, ...size, layout.columns]);
  const { tiling, tiles, blocks, columns } = planConvolution(
    { batch, size, taps, strides, inputs: layout.depth, outputs: layout.columns },
    activeBackend().pool,
  );
  const plan = {
    inputs: inputs.map(imageOf),
    output: imageOf(output),
    layout,
    before: padding.map(([before]) => before),
    slope: leakyRelu ?? (relu ? 0 : 1),
    tiling,
    blockTiles: blocks.size,
    columns,
  };

  activeBackend().withDerived(
    filter,
    JSON.stringify([layout, tiling.spans, tiling.strides, taps]),
    () => transformFilter(filter, layout, tiling),
    (transformed) =>
      program(plan, blocks.count * columns.count, { inputs, transformed, bias, residual, output, tiles }),
  );
  return output;
}
