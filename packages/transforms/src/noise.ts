import * as tf from '@tensorflow/tfjs-core';
import { resampleAffine } from '@tomokit/ops3d';
import {
  type Random,
  type Vec3,
  type Volume,
  drawIndex,
  drawNormal,
  perAxis,
  scalingAffine,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { checkVolume } from '@tomokit/volume/internal';

/** Gaussian noise, as a table of 2048 draws from which each voxel picks one at random. */
export interface Noise {
  readonly draws: Float32Array;
  readonly seed: number;
}

/** Noise with this standard deviation. */
export const drawNoise = (random: Random, deviation: number): Noise => ({
  draws: new Float32Array(2048).map(() => deviation * drawNormal(random)),
  seed: drawIndex(random, 2 ** 31),
});

/** Adds noise to the voxels that are brighter than `above`: by default, all. */
export function addNoise(
  image: Volume,
  { draws, seed }: Noise,
  { above = -Infinity } = {},
): Volume<Float32Array> {
  checkVolume(image, 'the image');
  const values = new Float32Array(image.data);
  for (let i = 0, state = seed; i < values.length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    if (values[i] > above) values[i] += draws[state >>> 21];
  }
  return volumeOn(image, values);
}

/** From −1 to 1. */
export function drawUniformNoise(random: Random, count: number): Float32Array {
  const values = new Float32Array(count);
  for (let i = 0; i < count; i++) values[i] = 2 * random() - 1;
  return values;
}

/** Values from −1 to 1 at knots that lie `period` voxels apart, and linear between them. */
export interface SmoothField {
  readonly knots: Float32Array;
  readonly counts: Vec3;
  readonly period: number;
  /** The first voxel's offset from the first knot, in periods. */
  readonly offset: Vec3;
}

export function drawSmoothField(random: Random, size: Vec3, period: number): SmoothField {
  const counts = perAxis((axis) => Math.ceil(size[axis] / period) + 2);
  return {
    knots: drawUniformNoise(random, voxelCount({ size: counts })),
    counts,
    period,
    offset: perAxis(random),
  };
}

/** As [z, y, x, 1]. */
export function smoothFieldTensor({ knots, counts, period, offset }: SmoothField, size: Vec3): tf.Tensor4D {
  const affine = scalingAffine([1 / period, 1 / period, 1 / period], offset);
  return resampleAffine(tf.tensor(knots, [...counts.toReversed(), 1]), { affine, size, outside: 'clamp' });
}
