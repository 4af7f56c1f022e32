import * as tf from '@tensorflow/tfjs-core';
import type { ImplicitUNet } from '@tomokit/sconet';
import {
  type TaskOptions,
  type Vec3,
  cropVolume,
  multiplyAffines,
  perAxis,
  reportProgress,
  scalingAffine,
  voxelCount,
} from '@tomokit/volume';
import { meanLogits } from '../ensemble.js';
import { type Body, cellTensor, imageTensor } from './input.js';

interface Tiling {
  readonly patchVoxels: Vec3;
  /** The least share of its side that a patch has in common with the next. */
  readonly overlap: number;
}

/** Gives a row of logits for each x, y, z triple of continuous indices into an image. */
export type Decoder = (indices: Float32Array) => Promise<Float32Array>;

/** The starts of patches that overlap by this share or more. A shorter axis lies in the middle of one. */
function startsAlong(length: number, side: number, overlap: number): number[] {
  if (length <= side) return [Math.ceil((length - side) / 2)];
  const gaps = Math.ceil((length - side) / (side * (1 - overlap)));
  return Array.from({ length: gaps + 1 }, (_, i) => Math.round((i * (length - side)) / gaps));
}

/** For each patch along an axis, the weight of each of its cells: highest in its middle, and summing to 1 over patches. */
function planAxis(length: number, side: number, overlap: number): { start: number; weights: number[] }[] {
  const starts = startsAlong(length, side, overlap);
  const bell = (cell: number): number =>
    cell >= 0 && cell < side ? Math.sin((Math.PI * (cell + 0.5)) / side) ** 2 : 0;
  const total = (cell: number): number => starts.reduce((sum, start) => sum + bell(cell - start), 0);
  return starts.map((start) => ({
    start,
    weights: Array.from({ length: side }, (_, cell) => bell(cell) / total(start + cell)),
  }));
}

type Tile = ReturnType<typeof planAxis>;

function blendInto(sums: Float32Array, [nx, ny, nz]: Vec3, features: Float32Array, tile: Tile): void {
  const [xs, ys, zs] = tile;
  const width = sums.length / (nx * ny * nz);
  for (let z = Math.max(-zs.start, 0); z < Math.min(zs.weights.length, nz - zs.start); z++)
    for (let y = Math.max(-ys.start, 0); y < Math.min(ys.weights.length, ny - ys.start); y++)
      for (let x = Math.max(-xs.start, 0); x < Math.min(xs.weights.length, nx - xs.start); x++) {
        const weight = xs.weights[x] * ys.weights[y] * zs.weights[z];
        const from = width * (x + xs.weights.length * (y + ys.weights.length * z));
        const to = width * (xs.start + x + nx * (ys.start + y + ny * (zs.start + z)));
        for (let k = 0; k < width; k++) sums[to + k] += weight * features[from + k];
      }
}

/** Each network's features over the whole image, blended from overlapping patches. */
async function encodeImage(
  networks: readonly ImplicitUNet[],
  { image, centre }: Body,
  { patchVoxels, overlap, ...task }: Tiling & TaskOptions,
): Promise<tf.Tensor4D[]> {
  const cells = perAxis((axis) => Math.ceil(image.size[axis] / 2));
  const [xs, ys, zs] = cells.map((length, axis) => planAxis(length, patchVoxels[axis] / 2, overlap));
  const tiles = zs.flatMap((z) => ys.flatMap((y) => xs.map((x) => [x, y, z])));
  const centring = scalingAffine([1, 1, 1], [-centre[0], -centre[1], 0]);
  const centred = { ...image, affine: multiplyAffines(centring, image.affine) };
  const { width } = networks[0].config;
  const sums = networks.map(() => new Float32Array(width * voxelCount({ size: cells })));
  for (const [done, tile] of tiles.entries()) {
    await reportProgress(task, { stage: 'encoding', done, total: tiles.length });
    const patch = cropVolume(centred, {
      start: perAxis((axis) => 2 * tile[axis].start),
      size: patchVoxels,
      fill: 0,
    });
    for (const [i, network] of networks.entries()) {
      const features = tf.tidy(() => network.encode(cellTensor(patch)));
      blendInto(sums[i], cells, await features.data<'float32'>().finally(() => features.dispose()), tile);
    }
  }
  await reportProgress(task, { stage: 'encoding', done: tiles.length, total: tiles.length });
  return sums.map((values) => tf.tensor4d(values, [cells[2], cells[1], cells[0], width]));
}

/** Encodes a body, and frees its features once `use` is done with them. */
export async function withDecoder<Result>(
  networks: readonly ImplicitUNet[],
  body: Body,
  options: Tiling & TaskOptions,
  use: (decode: Decoder) => Promise<Result>,
): Promise<Result> {
  const features = await encodeImage(networks, body, options);
  const intensities = imageTensor(body.image);
  try {
    return await use((indices) =>
      meanLogits(networks, (network, i) => {
        const logits = network.decode(features[i], intensities, indices);
        return logits.data<'float32'>().finally(() => logits.dispose());
      }),
    );
  } finally {
    tf.dispose([features, intensities]);
  }
}
