import * as tf from '@tensorflow/tfjs-core';
import { volumeToTensor } from '@tomokit/ops3d';
import { checkNumbers, checkTensor } from '@tomokit/ops3d/internal';
import {
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Volume,
  assertSameGrid,
  cropVolume,
  reportProgress,
  volumeOn,
} from '@tomokit/volume';
import { checkList, checkOptions, checkVolume, wrongArgument } from '@tomokit/volume/internal';
import { type Tile, type TileOptions, planTiles } from './tiles.js';

/**
 * From tiles of [count, side, side, side, 1] to one value a voxel, for the whole tiles or for their kept
 * centres alone. It runs inside `tf.tidy`.
 */
export type TilePredictor = (tile: tf.Tensor5D) => tf.Tensor;

/** The options of `predictTiled`. */
export interface PredictTiledOptions extends TileOptions, TaskOptions {
  /** Tiles that keep no non-zero voxel of this mask are skipped, and give 0. */
  readonly mask?: LabelMap;
  /** Runs only these of the tiles that `planTiles` gives. The others give 0. */
  readonly tiles?: readonly Tile[];
  /** How many tiles the model gets at once. Default 1. A GPU wants more: see ops3d's `preferredBatchSize`. */
  readonly batchSize?: number;
  /** Makes the model's input from a tile, which is disposed for you. Default: the voxels as one channel. */
  readonly toInput?: (tile: Volume) => tf.Tensor5D | Promise<tf.Tensor5D>;
}

const asOneChannel = (tile: Volume): tf.Tensor5D => tf.tidy(() => tf.expandDims(volumeToTensor(tile)));

/** Flat values will do. A batch of volumes must have the right sides: 8 channels of 24³ are no cube of 48³. */
function holdsCubes({ size, shape }: tf.Tensor, count: number, side: number): boolean {
  const longAxes = (lengths: number[]): string => lengths.filter((length) => length > 1).join();
  return (
    size === count * side ** 3 &&
    (shape.length < 4 || longAxes(shape) === longAxes([count, side, side, side]))
  );
}

/** Starts the model on some tiles. It gives the side of each one's result, and their values to come. */
function start(
  inputs: tf.Tensor5D[],
  predict: TilePredictor,
  sides: number[],
): { side: number; values: Promise<Float32Array> } {
  for (const input of inputs) checkTensor("toInput's result", input);
  const output = tf.tidy(() => {
    const result = predict(inputs.length > 1 ? tf.concat(inputs) : inputs[0]);
    if (result instanceof Promise) {
      // Its tile is about to be disposed, so it may well fail.
      result.catch(() => undefined);
      throw new TomokitError(
        'bad-argument',
        'the model must give a tensor, not a promise: it cannot be async',
      );
    }
    checkTensor("the model's result", result);
    return tf.clone(result);
  });
  const side = sides.find((side) => holdsCubes(output, inputs.length, side));
  if (side !== undefined) return { side, values: output.data<'float32'>().finally(() => output.dispose()) };
  output.dispose();
  throw new TomokitError(
    'bad-argument',
    `the model must give ${sides[0]}³ or ${sides[1]}³ values of one channel for each tile, not [${output.shape.join(', ')}]`,
  );
}

/** Copies the kept part of a tile's result, which is a cube round the tile's centre. */
function paste(cube: Float32Array, side: number, { input, kept: { start, size } }: Tile, into: Volume): void {
  const [left, top, front] = start.map((at, axis) => at - input.start[axis] - (input.size[axis] - side) / 2);
  if ([left, top, front].some((at, axis) => at < 0 || at + size[axis] > side)) {
    throw new TomokitError('bad-argument', 'the tiles were planned with a smaller margin than marginVoxels');
  }
  for (let z = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++) {
      const from = ((front + z) * side + top + y) * side + left;
      const to = ((start[2] + z) * into.size[1] + start[1] + y) * into.size[0] + start[0];
      into.data.set(cube.subarray(from, from + size[0]), to);
    }
}

/** Runs a model over a whole volume, tile by tile, and stitches the centres. Beyond the volume it sees 0. */
export async function predictTiled(
  volume: Volume,
  predict: TilePredictor,
  options: PredictTiledOptions = {},
): Promise<Volume<Float32Array>> {
  checkVolume(volume, 'the volume');
  if (typeof predict !== 'function')
    throw wrongArgument(predict, 'the model', 'a function such as (tiles) => model.predict(tiles)');
  checkOptions(options, '{ tileVoxels: 48 }');
  const { mask, tileVoxels, marginVoxels = 8, batchSize = 1, toInput = asOneChannel } = options;
  checkNumbers({ batchSize }, { least: 1, whole: true });
  if (options.tiles) checkList(options.tiles, 'tiles');
  if (mask) {
    checkVolume(mask, 'the mask');
    assertSameGrid(volume, mask);
  }
  const tiles = (options.tiles ?? planTiles(volume.size, { tileVoxels, marginVoxels })).filter(
    ({ kept }) => !mask || cropVolume(mask, kept).data.some((value) => value !== 0),
  );
  const stitched = volumeOn(volume, new Float32Array(volume.data.length));
  await reportProgress(options, { stage: 'tiles', done: 0, total: tiles.length });
  // Each batch is started before the one before it is awaited, so that a GPU has work meanwhile.
  let finishPrevious: (() => Promise<void>) | undefined;
  let latest: Promise<unknown> | undefined;
  for (let first = 0; first < tiles.length; first += batchSize) {
    const batch = tiles.slice(first, first + batchSize);
    const inputs: tf.Tensor5D[] = [];
    try {
      for (const { input } of batch) inputs.push(await toInput(cropVolume(volume, { ...input, fill: 0 })));
      const [whole] = batch[0].input.size;
      const { side, values } = start(inputs, predict, [whole, whole - 2 * marginVoxels]);
      latest = values.catch(() => undefined);
      await finishPrevious?.();
      finishPrevious = async () => {
        const cubes = await values;
        batch.forEach((tile, i) => paste(cubes.subarray(i * side ** 3), side, tile, stitched));
        await reportProgress(options, { stage: 'tiles', done: first + batch.length, total: tiles.length });
      };
    } catch (error) {
      // The batch in flight still holds a tensor.
      await latest;
      throw error;
    } finally {
      tf.dispose(inputs);
    }
  }
  await finishPrevious?.();
  return stitched;
}
