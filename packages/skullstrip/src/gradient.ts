import * as tf from '@tensorflow/tfjs-core';
import { filterAxis, volumeToTensor } from '@tomokit/ops3d';
import type { Vec3, Volume } from '@tomokit/volume';

/** A sampled Gaussian cut at four deviations, and its derivative per deviation. */
function gaussianKernels(sigma: number): { smooth: number[]; slope: number[] } {
  const radius = Math.max(1, Math.round(4 * sigma));
  const offsets = Array.from({ length: 2 * radius + 1 }, (_, tap) => (tap - radius) / sigma);
  const bell = offsets.map((offset) => Math.exp(-0.5 * offset ** 2));
  const total = bell.reduce((sum, weight) => sum + weight);
  const smooth = bell.map((weight) => weight / total);
  return { smooth, slope: smooth.map((weight, tap) => weight * offsets[tap]) };
}

/** Runs `compute`, reads its result and frees every tensor. */
export async function readResult(compute: () => tf.Tensor): Promise<Float32Array> {
  const result = tf.tidy(compute);
  try {
    return await result.data<'float32'>();
  } finally {
    result.dispose();
  }
}

/** Smooths along every axis but `slopeAxis`, along which it differentiates. */
function filterGaussian(image: tf.Tensor4D, sigmaVoxels: Vec3, slopeAxis?: number): tf.Tensor4D {
  return sigmaVoxels.map(gaussianKernels).reduce((input, { smooth, slope }, axis) => {
    const output = filterAxis(input, axis === slopeAxis ? slope : smooth, {
      axis: 2 - axis,
      border: 'mirror',
    });
    if (input !== image) input.dispose();
    return output;
  }, image);
}

export function blur(volume: Volume, sigmaVoxels: Vec3): Promise<Float32Array> {
  return readResult(() => filterGaussian(volumeToTensor(volume), sigmaVoxels));
}

/** The gradient's magnitude, per deviation: a step of height 1 gives 1/√(2π) at any scale. */
export function gradientMagnitude(volume: Volume, sigmaVoxels: Vec3): Promise<Float32Array> {
  return readResult(() => {
    const image = volumeToTensor(volume);
    const [x, y, z] = [0, 1, 2].map((axis) =>
      tf.tidy(() => {
        const slope = filterGaussian(image, sigmaVoxels, axis);
        return tf.mul(slope, slope);
      }),
    );
    return tf.sqrt(tf.add(tf.add(x, y), z));
  });
}
