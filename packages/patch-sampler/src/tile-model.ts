// Between volumes and a model: cutting its input, calling it, and checking what it gives.
import * as tf from '@tensorflow/tfjs-core';
import { volumeToTensor } from '@tomokit/ops3d';
import { checkTensor } from '@tomokit/ops3d/internal';
import { type Grid, TomokitError, type Volume, assertSameGrid, cropVolume } from '@tomokit/volume';
import { checkVolume } from '@tomokit/volume/internal';
import type { Box } from './tiles.js';

/**
 * A model that maps tiles of [count, z, y, x, in] to [count, z, y, x, out], for whole tiles or only their
 * kept centres. It runs inside `tf.tidy`; if it is async, it must dispose its own intermediate tensors.
 */
export type TilePredictor = (tiles: tf.Tensor5D) => tf.Tensor | Promise<tf.Tensor>;

/** A custom source of tiles: the grid of the model's output, and a function that reads each tile's input. */
export interface TileSource extends Grid {
  /** The model's input for a box of this grid, as [1, z, y, x, in]. It is disposed for you. */
  readonly read: (box: Box) => tf.Tensor5D | Promise<tf.Tensor5D>;
}

/** A volume, its channels on one grid, or a source of your own. */
export type TileInput = Volume | readonly Volume[] | TileSource;

const asOneChannel = (tile: Volume): tf.Tensor5D | Promise<tf.Tensor5D> =>
  tf.tidy(() => tf.expandDims(volumeToTensor(tile)));

export const gridOf = (input: TileInput): Grid => [input].flat()[0];

/** Joins tensors as they come, and disposes them. */
export async function joinAll<Item>(
  items: readonly Item[],
  make: (item: Item) => tf.Tensor5D | Promise<tf.Tensor5D>,
  axis: number,
): Promise<tf.Tensor5D> {
  const parts: tf.Tensor5D[] = [];
  try {
    for (const item of items) {
      parts.push(await make(item));
      checkTensor("toInput's result", parts.at(-1)!);
    }
    return tf.concat(parts, axis);
  } finally {
    for (const part of parts) if (part instanceof tf.Tensor) part.dispose();
  }
}

export function readerOf(input: TileInput, toInput = asOneChannel): TileSource['read'] {
  if (typeof (input as TileSource)?.read === 'function') return (box) => (input as TileSource).read(box);
  const channels = [input].flat() as Volume[];
  checkVolume(channels[0], 'the volume');
  for (const channel of channels.slice(1)) {
    checkVolume(channel, 'each channel');
    assertSameGrid(channels[0], channel);
  }
  return (box) => joinAll(channels, (channel) => toInput(cropVolume(channel, { ...box, fill: 0 })), 4);
}

/** The result as [count, z, y, x, out], with one of `sizes`, which are for x, y and z. */
function shaped(result: tf.Tensor, count: number, sizes: readonly (readonly number[])[]): tf.Tensor5D {
  checkTensor("the model's result", result);
  const { rank, shape } = result;
  const longAxes = (lengths: number[]): string => lengths.filter((length) => length > 1).join();
  const wanted = sizes.map((size) => [count, ...size.toReversed()]);
  // One channel may come flat, but a batch of volumes must have the right sides: 8 channels of 24³ are no 48³.
  const found =
    wanted.find((sides) => rank === 5 && tf.util.arraysEqual(sides, shape.slice(0, 4))) ??
    wanted.find(
      (sides) =>
        result.size === tf.util.sizeFromShape(sides) && (rank < 4 || longAxes(shape) === longAxes(sides)),
    );
  if (found) return tf.reshape(tf.cast(result, 'float32'), [...found, -1] as tf.Tensor5D['shape']);
  const names = new Set(sizes.map(([x, y, z]) => (x === y && y === z ? `${x}³` : `${z}×${y}×${x}`)));
  throw new TomokitError(
    'bad-argument',
    `the model must give ${[...names].join(' or ')} voxels for each tile, with channels last, not [${shape.join(', ')}]`,
  );
}

/** Runs the model on tiles that are mirrored along some of the tensor's axes. The result stays mirrored. */
export async function runModel(
  predict: TilePredictor,
  tiles: tf.Tensor5D,
  mirrored: number[],
  sizes: readonly (readonly number[])[],
): Promise<tf.Tensor5D> {
  const seen = mirrored.length ? tf.reverse(tiles, mirrored) : tf.clone(tiles);
  let late: tf.Tensor | Promise<tf.Tensor> | undefined;
  try {
    const output = tf.tidy(() => {
      const result = predict(seen);
      if (!(result instanceof Promise)) return shaped(result, tiles.shape[0], sizes);
      late = result;
      // An async model is still using the tensors that it has made so far, so `tf.tidy` must keep them.
      return [...tf.engine().state.activeScope.track];
    });
    if (!late) return output as tf.Tensor5D;
    const result = (late = await late);
    return tf.tidy(() => shaped(result, tiles.shape[0], sizes));
  } finally {
    seen.dispose();
    if (late instanceof tf.Tensor) late.dispose();
  }
}
