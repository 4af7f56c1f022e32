import * as tf from '@tensorflow/tfjs-core';
import { type FilterGradientArgs, type Tiling, transposed } from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, call, loop, roundUp, vectorsOf } from '@tomokit/wasm-emit';
import { activeBackend, activeTarget, emptyTensor } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { clear, multiply, panelFor, spreadStride } from './multiply.js';
import { imageOf } from './winograd-convolve.js';
import { planFilterGradient } from './winograd-plan.js';
import { type Image, loadTile, matricesOf, readPoints } from './winograd-tiles.js';
import { TRANSFORM_SCRATCH_BYTES, transformTile } from './winograd-transform.js';
import { GROUP_CHANNELS, type Parts, evenParts, inChannelGroups, part } from './split.js';

/** The input or the output gradient, and how its channels are split between tasks. */
interface Side {
  readonly image: Image;
  readonly parts: Parts;
}

interface Plan {
  readonly input: Side;
  readonly output: Side;
  readonly before: readonly number[];
  readonly tiling: Tiling;
  readonly blockTiles: number;
}

type Args = { x: tf.Tensor; dy: tf.Tensor; partials: tf.Tensor; tiles: number; tilesPerShare: number };

// A task sums (transformed input)ᵀ · (transformed gradient) over its share of the tiles, and transforms back.
const program = defineProgram<Plan, Args>((plan, { task, args, scratch }) => {
  const { input, output, tiling, blockTiles } = plan;
  const [share, inputPart, outputPart] = task.unravel(input.parts.count, output.parts.count);
  const tiles = part(share, args.tilesPerShare, args.tiles);
  const tileScratch = scratch(TRANSFORM_SCRATCH_BYTES);

  const [left, right] = [
    {
      ...input,
      index: inputPart,
      tensor: args.x,
      before: plan.before,
      matrices: matricesOf(tiling, 'input'),
    },
    {
      ...output,
      index: outputPart,
      tensor: args.dy,
      matrices: matricesOf(tiling, 'output').map(transposed),
    },
  ].map((side) => {
    const most = Math.min(side.parts.size, side.image.channels);
    const panel = panelFor(activeTarget(), most);
    const width = roundUp(most, panel.columns);
    const rowStride = width > GROUP_CHANNELS ? spreadStride(width * FLOAT_BYTES) : width * FLOAT_BYTES;
    const pointStride = spreadStride(blockTiles * rowStride);
    const channels = part(side.index, side.parts.size, side.image.channels);
    return {
      ...side,
      ...channels,
      panel,
      width,
      rowStride,
      pointStride,
      points: scratch(tiling.points * pointStride),
    };
  });
  const sumRow = right.width * FLOAT_BYTES;
  const sumPoint = spreadStride(left.width * sumRow);
  const sums = scratch(tiling.points * sumPoint);
  clear(sums, tiling.points * sumPoint);

  loop(
    tiles.length,
    (done) => {
      const count = tiles.length.sub(done).min(blockTiles);
      for (const side of [left, right]) {
        const from = side.tensor.step(side.first, FLOAT_BYTES);
        loop(count, (row) => {
          const [tile, to] = [tiles.first.add(done).add(row), side.points.step(row, side.rowStride)];
          loadTile({ ...side, tiling, tile, from, to, channels: side.length, scratch: tileScratch });
        });
      }
      loop(tiling.points, (point) =>
        multiply({
          panel: right.panel,
          rows: left.length,
          columns: right.length,
          depth: count,
          a: {
            address: left.points.step(point, left.pointStride),
            rowStride: FLOAT_BYTES,
            depthStride: left.rowStride,
          },
          b: {
            address: right.points.step(point, right.pointStride),
            panelStride: right.panel.bytes,
            depthStride: right.rowStride,
          },
          c: { address: sums.step(point, sumPoint), rowStride: sumRow },
          accumulate: true,
        }),
      );
    },
    blockTiles,
  );

  const filterRow = output.image.channels * FLOAT_BYTES;
  const tapStride = input.image.channels * filterRow;
  const partial = args.partials
    .step(share, tf.util.sizeFromShape([...tiling.taps]) * tapStride)
    .step(left.first, filterRow)
    .step(right.first, FLOAT_BYTES);
  loop(left.length, (row) =>
    inChannelGroups(right.length, output.image.channels, (offset, channels) => {
      const vectors = vectorsOf(channels);
      const ends = { from: sums.step(row, sumRow).add(offset), to: partial.step(row, filterRow).add(offset) };
      call({ ...ends, scratch: tileScratch }, (given) =>
        transformTile({
          matrices: matricesOf(tiling, 'filter').map(transposed),
          vectors: vectors.length,
          scratch: given.scratch,
          readLine: readPoints(tiling, given.from, sumPoint),
          writeLine: (y) => (x) => {
            const line = given.to.step(x.step(y, tiling.taps[2]), tapStride);
            return (z, i, value) =>
              value.store(
                line,
                tiling.taps[1] * tiling.taps[2] * z * tapStride + vectors[i].offset,
                vectors[i].lanes,
              );
          },
        }),
      );
    }),
  );
});

const BLOCK_TILES = 16;

/** The gradient of a small filter, as [z, y, x, in, out]. */
export function winogradFilterGradient(
  x: tf.Tensor,
  { dy, padding, taps, strides }: FilterGradientArgs,
): tf.Tensor {
  const [input, output] = [x, dy].map(imageOf);
  const { tiling, tiles, shares, inputs, outputs } = planFilterGradient(
    { batch: x.shape[0], size: output.size, taps, strides, inputs: input.channels, outputs: output.channels },
    activeBackend().pool,
  );
  const shape = [...taps, input.channels, output.channels];
  const partials = emptyTensor([shares.count, tf.util.sizeFromShape(shape)]);
  const plan = {
    input: { image: input, parts: inputs },
    output: { image: output, parts: outputs },
    before: padding.map(([before]) => before),
    tiling,
    blockTiles: evenParts(shares.size, BLOCK_TILES, 1).size,
  };
  const tasks = shares.count * inputs.count * outputs.count;
  program(plan, tasks, { x, dy, partials, tiles, tilesPerShare: shares.size });
  return tf.reshape(shares.count > 1 ? tf.sum(partials, 0) : partials, shape);
}
