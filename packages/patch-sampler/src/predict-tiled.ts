import { type Volume, volumeOn, voxelCount } from '@tomokit/volume';
import { awaitedLater } from '@tomokit/volume/internal';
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
export async function stitch<Data extends Voxels>(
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
    reading = awaitedLater(read([...pieces]));
    await previous;
  }
  await reading;
  return arrays.length ? arrays : [create(voxelCount(grid))];
}

/**
 * Sliding-window inference: runs a model over a zero-padded volume tile by tile, and stitches or blends the
 * results. It gives an array with a volume for each output channel; or, if the input is a single volume and
 * the output has one channel, just that volume.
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
