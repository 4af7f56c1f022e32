import * as tf from '@tensorflow/tfjs-core';
import { checkChoice, checkNumbers, checkTensor } from '@tomokit/ops3d/internal';
import {
  type Grid,
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Volume,
  assertSameGrid,
  cropVolume,
  reportProgress,
} from '@tomokit/volume';
import { checkList, checkVolume, wrongArgument } from '@tomokit/volume/internal';
import { Blender } from './blender.js';
import { type TileInput, type TilePredictor, gridOf, joinAll, readerOf, runModel } from './tile-model.js';
import { type Box, type Tile, type TileOptions, planTiles, tilingOf } from './tiles.js';

/** The options of `predictTiled`, `predictLabels` and `predictSlabs`. */
export interface PredictTiledOptions extends TileOptions, TaskOptions {
  /** Test-time mirroring: averages the results over flips along every subset of these axes. 0 is x. */
  readonly mirrorAxes?: readonly number[];
  /** A tile is skipped, and gives 0, if this mask is 0 throughout its `kept` box. */
  readonly mask?: LabelMap;
  /** Runs only these of the tiles that `planTiles` gives. The others give 0. */
  readonly tiles?: readonly Tile[];
  /** How many tiles the model gets at once. Default 1. A GPU wants more: see ops3d's `preferredBatchSize`. */
  readonly batchSize?: number;
  /** Makes the model's input from a tile of each channel. It is disposed for you. Default: the voxels as they are. */
  readonly toInput?: (tile: Volume) => tf.Tensor5D | Promise<tf.Tensor5D>;
  /**
   * Maps each voxel's blended channels to those that are wanted, as a last linear layer or a softmax does. It gets
   * blocks of [z, y, x, channels] as soon as they are complete, inside `tf.tidy`.
   */
  readonly finish?: (blended: tf.Tensor4D) => tf.Tensor;
}

/** A finished box of the volume, which lies in a tensor of [batch, z, y, x, channels] from `begin` on. */
export interface Piece {
  readonly box: Box;
  readonly from: tf.Tensor;
  readonly begin: readonly number[];
}

function tilesToRun(grid: Grid, options: PredictTiledOptions): Tile[] {
  const { mask, tiles = planTiles(grid.size, options) } = options;
  checkList(tiles, 'tiles');
  if (mask) {
    checkVolume(mask, 'the mask');
    assertSameGrid(grid, mask);
  }
  return tiles
    .filter(({ kept }) => !mask || cropVolume(mask, kept).data.some((value) => value !== 0))
    .sort((a, b) => a.kept.start[2] - b.kept.start[2]);
}

/** Every subset of the axes, as a tensor numbers them. */
function mirrorsOf(axes: readonly number[] = []): number[][] {
  checkList(axes, 'mirrorAxes');
  for (const axis of axes) checkChoice('each of mirrorAxes', axis, [0, 1, 2]);
  return [...new Set(axes)].reduce<number[][]>(
    (subsets, axis) => subsets.flatMap((subset) => [subset, [...subset, 3 - axis]]),
    [[]],
  );
}

/** Where a box of the volume lies in a tile's result, which is centred on the tile. */
function locateIn({ shape }: tf.Tensor, sample: number, { input }: Tile, box: Box): number[] {
  const corner = [2, 1, 0].map((axis) => {
    const side = shape[3 - axis];
    const at = box.start[axis] - input.start[axis] - (input.size[axis] - side) / 2;
    if (at >= 0 && at + box.size[axis] <= side) return at;
    throw new TomokitError('bad-argument', 'the tiles were planned with a smaller margin than marginVoxels');
  });
  return [sample, ...corner];
}

function finished(box: Box, sum: tf.Tensor, finish?: PredictTiledOptions['finish']): Piece {
  const from = tf.tidy(() => {
    const result = finish ? finish(sum as tf.Tensor4D) : sum;
    checkTensor("finish's result", result);
    const sides = box.size.toReversed();
    if (result.rank > 4 || !tf.util.arraysEqual(result.shape.slice(0, 3), sides))
      throw new TomokitError(
        'bad-argument',
        `finish must keep its block's sides, not give [${result.shape.join(', ')}]`,
      );
    return tf.reshape(tf.cast(result, 'float32'), [1, ...sides, -1]);
  });
  return { box, from, begin: [0, 0, 0, 0] };
}

export interface Sliding {
  readonly grid: Grid;
  readonly blender?: Blender;
  /** Yields each batch's finished pieces, valid until the next, and the slice below which all is done. */
  readonly steps: AsyncGenerator<{ pieces: Piece[]; doneBelow: number }, void>;
}

/** The sliding window. With `inCells`, each piece is a whole tensor and one of the blender's cells. */
export function slide(
  input: TileInput,
  predict: TilePredictor,
  options: PredictTiledOptions,
  inCells = false,
): Sliding {
  const { blend, margins } = tilingOf(options);
  const { batchSize = 1, finish } = options;
  const [read, grid] = [readerOf(input, options.toInput), gridOf(input)];
  if (typeof predict !== 'function')
    throw wrongArgument(predict, 'the model', 'a function such as (tiles) => model.predict(tiles)');
  checkNumbers({ batchSize }, { least: 1, whole: true });
  const [tiles, mirrors] = [tilesToRun(grid, options), mirrorsOf(options.mirrorAxes)];
  // Cropped results can be read where they lie, a whole batch at once.
  const blends = inCells || finish || blend !== 'crop' || mirrors.length > 1;
  const blender = blends ? new Blender(grid.size, tiles, mirrors.length, options) : undefined;
  const progress = { stage: 'tiles', done: 0, total: tiles.length * mirrors.length };

  async function run(batch: Tile[], pieces: Piece[]): Promise<void> {
    const whole = batch[0].input.size;
    const sizes = [whole, whole.map((side, axis) => side - 2 * margins[axis])];
    const inputs = await joinAll(batch, (tile) => read(tile.input), 0);
    try {
      for (const mirrored of mirrors) {
        const x = await runModel(predict, inputs, mirrored, sizes);
        try {
          batch.forEach((tile, i) => {
            const locate = (box: Box): number[] => locateIn(x, i, tile, box);
            if (!blender) pieces.push({ box: tile.kept, begin: locate(tile.kept), from: tf.clone(x) });
            blender?.add(tile, { x, mirrored, locate }, (box, sum) =>
              pieces.push(finished(box, sum, finish)),
            );
          });
        } finally {
          x.dispose();
        }
        progress.done += batch.length;
        await reportProgress(options, { ...progress });
      }
    } finally {
      inputs.dispose();
    }
  }

  async function* steps(): Sliding['steps'] {
    const pieces: Piece[] = [];
    const release = (): void => tf.dispose(pieces.splice(0).map(({ from }) => from));
    try {
      await reportProgress(options, { ...progress });
      if (tiles.length === 0) yield { pieces, doneBelow: grid.size[2] };
      for (let first = 0; first < tiles.length; first += batchSize) {
        await run(tiles.slice(first, first + batchSize), pieces);
        yield { pieces, doneBelow: tiles[first + batchSize]?.kept.start[2] ?? grid.size[2] };
        release();
      }
    } finally {
      release();
      blender?.dispose();
    }
  }
  return { grid, blender, steps: steps() };
}
