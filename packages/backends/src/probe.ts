import * as tf from '@tensorflow/tfjs-core';
import { conv3d } from '@tomokit/ops3d';
import { activeBackendName } from '@tomokit/ops3d/internal';

/** Convolves ones with ones, and checks two voxels of the result. Returns the seconds that it took. */
async function convolveOnes(batch: number, side: number, channels: number): Promise<number> {
  const x = tf.fill([batch, side, side, side, channels], 1);
  const filter = tf.fill([3, 3, 3, channels, channels], 1);
  const firstInside = (side * side + side + 1) * channels;
  const start = performance.now();
  let voxels: tf.Tensor | undefined;
  try {
    voxels = tf.tidy(() => tf.slice(tf.reshape(conv3d(x, filter), [-1]), 0, firstInside + 1));
    const values = await voxels.data();
    const errors = [values[0] / channels - 8, values[firstInside] / channels - 27];
    if (!errors.every((error) => Math.abs(error) < 0.01)) throw new Error('it computes wrong results');
    return (performance.now() - start) / 1000;
  } finally {
    tf.dispose([x, filter, voxels]);
  }
}

/** Throws unless the active backend gets a small convolution right. */
export async function checkBackend(): Promise<void> {
  await convolveOnes(1, 4, 4);
}

const [SIDE, CHANNELS, LARGEST_BATCH, ENOUGH_SECONDS] = [24, 32, 32, 0.1];

/**
 * The active backend's speed on a 3×3×3 convolution of 32 channels, in GFLOP/s counted as for a direct
 * convolution. It takes about a second on a fast backend.
 */
export async function measureSpeed(): Promise<number> {
  activeBackendName();
  for (let batch = 1; ; batch *= 2) {
    // The first run of a shape also compiles.
    await convolveOnes(batch, SIDE, CHANNELS);
    const seconds = await convolveOnes(batch, SIDE, CHANNELS);
    if (seconds > ENOUGH_SECONDS || batch === LARGEST_BATCH)
      return (2 * 27 * batch * SIDE ** 3 * CHANNELS ** 2) / seconds / 1e9;
  }
}
