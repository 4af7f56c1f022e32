import * as tf from '@tensorflow/tfjs-core';
import { volumeToTensor } from '@tomokit/ops3d';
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
import { type Box, type Tile, type TileOptions, planTiles } from './tiles.js';

/**
 * From a tile of [1, side, side, side, 1] to one value a voxel, for the whole tile or for its kept centre
 * alone. It runs inside `tf.tidy`.
 */
export type TilePredictor = (tile: tf.Tensor5D) => tf.Tensor;

export interface PredictTiledOptions extends TileOptions, TaskOptions {
  /** Tiles that keep no non-zero voxel of this mask are skipped, and give 0. */
  readonly mask?: LabelMap;
  /** Runs only these of the tiles that `planTiles` gives. The others give 0. */
  readonly tiles?: readonly Tile[];
  /** Makes the model's input from a tile, which is disposed for you. Default: the voxels as one channel. */
  readonly toInput?: (tile: Volume) => tf.Tensor5D | Promise<tf.Tensor5D>;
}

const asOneChannel = (tile: Volume): tf.Tensor5D => tf.tidy(() => tf.expandDims(volumeToTensor(tile)));

/** The part of a model's output that is kept. */
function keptPart(output: tf.Tensor, { input, kept }: Tile, marginVoxels: number): tf.Tensor {
  const [side] = input.size;
  const cropped = [0, marginVoxels].find((margin) => output.size === (side - 2 * margin) ** 3);
  if (cropped === undefined) {
    throw new TomokitError(
      'bad-argument',
      `the model must give ${side}³ or ${side - 2 * marginVoxels}³ values, not [${output.shape.join(', ')}]`,
    );
  }
  const cube = tf.reshape(output, new Array<number>(3).fill(side - 2 * cropped));
  const start = [2, 1, 0].map((axis) => kept.start[axis] - input.start[axis] - cropped);
  return tf.slice(cube, start, kept.size.toReversed());
}

function paste(values: Float32Array, { start, size }: Box, into: Volume): void {
  for (let z = 0, from = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++, from += size[0]) {
      const to = ((start[2] + z) * into.size[1] + start[1] + y) * into.size[0] + start[0];
      into.data.set(values.subarray(from, from + size[0]), to);
    }
}

/** Runs a model over a whole volume, tile by tile, and stitches the centres. Beyond the volume it sees 0. */
export async function predictTiled(
  volume: Volume,
  predict: TilePredictor,
  options: PredictTiledOptions = {},
): Promise<Volume<Float32Array>> {
  const { mask, tileVoxels, marginVoxels = 8, toInput = asOneChannel } = options;
  if (mask) assertSameGrid(volume, mask);
  const tiles = (options.tiles ?? planTiles(volume.size, { tileVoxels, marginVoxels })).filter(
    ({ kept }) => !mask || cropVolume(mask, kept).data.some((value) => value !== 0),
  );
  const stitched = volumeOn(volume, new Float32Array(volume.data.length));
  await reportProgress(options, { stage: 'tiles', done: 0, total: tiles.length });
  for (const [index, tile] of tiles.entries()) {
    const input = await toInput(cropVolume(volume, { ...tile.input, fill: 0 }));
    let values: tf.Tensor | undefined;
    try {
      values = tf.tidy(() => keptPart(predict(input), tile, marginVoxels));
      paste(await values.data<'float32'>(), tile.kept, stitched);
    } finally {
      tf.dispose([input, values ?? []]);
    }
    await reportProgress(options, { stage: 'tiles', done: index + 1, total: tiles.length });
  }
  return stitched;
}
