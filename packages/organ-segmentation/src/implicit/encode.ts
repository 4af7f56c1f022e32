import * as tf from '@tensorflow/tfjs-core';
import { type Box, predictSlabs } from '@tomokit/patch-sampler';
import type { ImplicitUNet } from '@tomokit/networks';
import { meanLogits } from '@tomokit/training/internal';
import {
  type TaskOptions,
  type Vec3,
  cropVolume,
  multiplyAffines,
  perAxis,
  scalingAffine,
} from '@tomokit/volume';
import { type Body, cellTensor, imageTensor } from './input.js';

interface Tiling {
  readonly patchVoxels: Vec3;
  /** The least share of its side that a patch has in common with the next. */
  readonly overlap: number;
}

/** Gives a row of logits for each x, y, z triple of continuous indices into an image. */
export type Decoder = (indices: Float32Array) => Promise<Float32Array>;

/** Patch starts, as in the sliding window but with halves rounded up: stored models depend on that. */
function startsAlong(length: number, side: number, overlap: number): number[] {
  if (length <= side) return [Math.ceil((length - side) / 2)];
  const gaps = Math.ceil((length - side) / (side * (1 - overlap)));
  return Array.from({ length: gaps + 1 }, (_, i) => Math.round((i * (length - side)) / gaps));
}

/** Each network's features over the whole image, blended from overlapping patches. A cell is 2×2×2 voxels. */
async function encodeImage(
  networks: readonly ImplicitUNet[],
  { image, centre }: Body,
  { patchVoxels, overlap, signal, onProgress }: Tiling & TaskOptions,
): Promise<tf.Tensor4D[]> {
  const size = perAxis((axis) => Math.ceil(image.size[axis] / 2));
  const tileVoxels = perAxis((axis) => patchVoxels[axis] / 2);
  const centring = scalingAffine([1, 1, 1], [-centre[0], -centre[1], 0]);
  const centred = { ...image, affine: multiplyAffines(centring, image.affine) };
  function read({ start }: Box): tf.Tensor5D {
    const patch = cropVolume(centred, {
      start: perAxis((axis) => 2 * start[axis]),
      size: patchVoxels,
      fill: 0,
    });
    return tf.tidy(() => tf.expandDims(cellTensor(patch)));
  }
  const encode = (cells: tf.Tensor5D): tf.Tensor =>
    tf.expandDims(
      tf.concat(
        networks.map((network) => network.encode(tf.squeeze(cells, [0]))),
        3,
      ),
    );
  const affine = multiplyAffines(image.affine, scalingAffine([2, 2, 2], [0.5, 0.5, 0.5]));
  const blended = predictSlabs({ size, affine, read }, encode, {
    tileVoxels,
    blend: 'hann',
    starts: size.map((length, axis) => startsAlong(length, tileVoxels[axis], overlap)),
    signal,
    onProgress: (progress) => onProgress?.({ ...progress, stage: 'encoding' }),
  });
  const slabs: tf.Tensor4D[][] = [];
  try {
    for await (const { values } of blended)
      slabs.push(networks.length > 1 ? tf.split(values, networks.length, 3) : [tf.clone(values)]);
    return networks.map((_, i) => tf.concat(slabs.map((parts) => parts[i])));
  } finally {
    tf.dispose(slabs);
  }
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
