import * as tf from '@tensorflow/tfjs-core';
import { type LabelMap, TomokitError, type Volume, labelMapOn, volumeOn, voxelCount } from '@tomokit/volume';
import { checkOptions } from '@tomokit/volume/internal';
import { type Piece, type PredictTiledOptions, type Sliding, slide } from './sliding-window.js';
import type { TileInput, TilePredictor, TileSource } from './tile-model.js';

type Voxels = Float32Array | Uint8Array | Uint16Array;

/** Copies a piece out of its tensor's values, each channel into its own array. */
function paste(
  values: Float32Array,
  { box, from, begin }: Piece,
  size: readonly number[],
  into: Voxels[],
): void {
  const [, depth, height, width, channels] = from.shape;
  const [[x0, y0, z0], [nx, ny, nz]] = [box.start, box.size];
  for (let z = 0; z < nz; z++)
    for (let y = 0; y < ny; y++) {
      const row = (((begin[0] * depth + begin[1] + z) * height + begin[2] + y) * width + begin[3]) * channels;
      const to = ((z0 + z) * size[1] + y0 + y) * size[0] + x0;
      if (channels === 1) into[0].set(values.subarray(row, row + nx), to);
      else
        for (let channel = 0; channel < channels; channel++) {
          const data = into[channel];
          for (let x = 0; x < nx; x++) data[to + x] = values[row + x * channels + channel];
        }
    }
}

/** An array for each channel of the result, or one of zeros if no tile ran. */
async function stitch<Data extends Voxels>(
  { grid, steps }: Sliding,
  create: (length: number) => Data,
  check?: (values: Float32Array) => void,
): Promise<Data[]> {
  const arrays: Data[] = [];
  async function read(pieces: readonly Piece[]): Promise<void> {
    const reads = new Map<object, Promise<Float32Array>>();
    for (const { from } of pieces)
      if (!reads.has(from.dataId)) reads.set(from.dataId, from.data<'float32'>());
    await Promise.all(reads.values());
    for (const piece of pieces) {
      const values = await reads.get(piece.from.dataId)!;
      check?.(values);
      while (arrays.length < piece.from.shape[4]!) arrays.push(create(voxelCount(grid)));
      paste(values, piece, grid.size, arrays);
    }
  }
  // Each batch is started before the one before it is awaited, so that a GPU has work meanwhile.
  let reading: Promise<void> | undefined;
  for await (const { pieces } of steps) {
    const previous = reading;
    reading = read([...pieces]);
    reading.catch(() => undefined);
    await previous;
  }
  await reading;
  return arrays.length ? arrays : [create(voxelCount(grid))];
}

/**
 * Runs a model over a whole volume, tile by tile, and stitches or blends the results. Beyond the volume it sees 0.
 * It gives an array with a volume for each of the model's channels, but for one volume and one channel just that volume.
 */
export function predictTiled(
  volume: Volume,
  predict: TilePredictor,
  options?: PredictTiledOptions,
): Promise<Volume<Float32Array>>;
export function predictTiled(
  channels: readonly Volume[] | TileSource,
  predict: TilePredictor,
  options?: PredictTiledOptions,
): Promise<Volume<Float32Array>[]>;
export async function predictTiled(
  input: TileInput,
  predict: TilePredictor,
  options: PredictTiledOptions = {},
): Promise<Volume<Float32Array> | Volume<Float32Array>[]> {
  const window = slide(input, predict, options);
  const arrays = await stitch(window, (length) => new Float32Array(length));
  const volumes = arrays.map((data) => volumeOn(window.grid, data));
  return 'data' in input && volumes.length === 1 ? volumes[0] : volumes;
}

/** As `predictTiled`, but gives the number of each voxel's largest channel, and never holds all classes of the scan. */
export async function predictLabels(
  input: TileInput,
  predict: TilePredictor,
  options: PredictTiledOptions = {},
): Promise<LabelMap<Uint8Array | Uint16Array>> {
  checkOptions(options, '{ tileVoxels: 48 }');
  let classes = 0;
  function finish(blended: tf.Tensor4D): tf.Tensor {
    const scores = options.finish ? options.finish(blended) : blended;
    classes = scores.shape[3] ?? 1;
    if (classes < 2 || classes > 2 ** 16)
      throw new TomokitError(
        'bad-argument',
        `labels need a score for each of 2 to 65536 classes, not ${classes}`,
      );
    // The second term is 0, but carries a NaN that would otherwise pass for background.
    return tf.add(tf.cast(tf.argMax(scores, 3), 'float32'), tf.mul(tf.sum(tf.sum(scores, [0, 1, 2])), 0));
  }
  function check([first]: Float32Array): void {
    if (Number.isNaN(first)) throw new TomokitError('bad-input', "the model's output is not finite");
  }
  const window = slide(input, predict, { ...options, finish });
  const [data] = await stitch(
    window,
    (length) => new (classes > 256 ? Uint16Array : Uint8Array)(length),
    check,
  );
  return labelMapOn(window.grid, data);
}
