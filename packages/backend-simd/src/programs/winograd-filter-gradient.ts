import * as tf from '@tensorflow/tfjs-core';
import { call, loop, vectorsOf } from '../emit/control.js';
import { FLOAT_BYTES } from '../emit/vec.js';
import { emptyTensor } from '../run/backend.js';
import { roundUp } from '../run/heap.js';
import { defineProgram } from '../run/program.js';
import { PANEL_BYTES, PANEL_COLUMNS, clear, multiply, spreadStride } from './multiply.js';
import { imageOf } from './winograd-convolve.js';
import { type Image, type Tiling, loadTile, matricesOf, planTiling, readPoints } from './winograd-tiles.js';
import { TRANSFORM_SCRATCH_BYTES, transformTile, transposed } from './winograd-transform.js';
import { GROUP_CHANNELS, type Parts, evenParts, inChannelGroups, part } from './split.js';

/** The input or the output gradient, and how its channels are split between tasks. */
interface Side {
  readonly image: Image;
  readonly parts: Parts;
}

interface Plan {
  readonly input: Side;
  readonly output: Side;
  readonly pad: number;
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
      pad: plan.pad,
      matrices: matricesOf(tiling.sides, 'input'),
    },
    {
      ...output,
      index: outputPart,
      tensor: args.dy,
      pad: 0,
      matrices: matricesOf(tiling.sides, 'output').map(transposed),
    },
  ].map((side) => {
    const width = roundUp(Math.min(side.parts.size, side.image.channels), PANEL_COLUMNS);
    const rowStride = width > GROUP_CHANNELS ? spreadStride(width * FLOAT_BYTES) : width * FLOAT_BYTES;
    const pointStride = spreadStride(blockTiles * rowStride);
    const channels = part(side.index, side.parts.size, side.image.channels);
    return {
      ...side,
      ...channels,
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
            panelStride: PANEL_BYTES,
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
    .step(share, 27 * tapStride)
    .step(left.first, filterRow)
    .step(right.first, FLOAT_BYTES);
  loop(left.length, (row) =>
    inChannelGroups(right.length, output.image.channels, (offset, channels) => {
      const vectors = vectorsOf(channels);
      const ends = { from: sums.step(row, sumRow).add(offset), to: partial.step(row, filterRow).add(offset) };
      call({ ...ends, scratch: tileScratch }, (given) =>
        transformTile({
          matrices: matricesOf(tiling.sides, 'filter').map(transposed),
          vectors: vectors.length,
          scratch: given.scratch,
          readLine: readPoints(tiling, given.from, sumPoint),
          writeLine(y, x) {
            const line = given.to.step(x.step(y, 3), tapStride);
            return (z, i, value) =>
              value.store(line, 9 * z * tapStride + vectors[i].offset, vectors[i].lanes);
          },
        }),
      );
    }),
  );
});

const MOST_TASK_CHANNELS = 128;
const BLOCK_TILES = 48;
const WANTED_TASKS = 32;
/** Below this, clearing and transforming a share's sums outweighs its products. */
const FEWEST_SHARE_TILES = 192;

/** The gradient of a 3×3×3 filter, as [3, 3, 3, in, out]. */
export function winogradFilterGradient(x: tf.Tensor, dy: tf.Tensor, pad: number): tf.Tensor {
  const [input, output] = [x, dy].map(imageOf).map((image) => ({
    image,
    parts: evenParts(image.channels, MOST_TASK_CHANNELS, GROUP_CHANNELS),
  }));
  const tiling = planTiling(output.image.size);
  const tiles = x.shape[0] * tiling.perSample;
  const channelTasks = input.parts.count * output.parts.count;
  const shares = evenParts(tiles, Math.max(FEWEST_SHARE_TILES, (tiles * channelTasks) / WANTED_TASKS), 1);
  const shape = [3, 3, 3, input.image.channels, output.image.channels];
  const partials = emptyTensor([shares.count, tf.util.sizeFromShape(shape)]);
  const plan = {
    input,
    output,
    pad,
    tiling,
    blockTiles: evenParts(shares.size, BLOCK_TILES, 1).size,
  };
  program(plan, shares.count * channelTasks, { x, dy, partials, tiles, tilesPerShare: shares.size });
  return tf.reshape(shares.count > 1 ? tf.sum(partials, 0) : partials, shape);
}
