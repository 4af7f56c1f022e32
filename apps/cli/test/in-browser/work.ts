// Runs alike in Node and in a browser's worker.
import * as tf from '@tensorflow/tfjs-core';
import { describeSurf } from '@tomokit/pointcloud-features';
import { UNet3d, initUNetWeights } from '@tomokit/unet3d';
import { createRandom, createVolume, scalingAffine } from '@tomokit/volume';
import { decodeFiles } from '@tomokit/volume-io/browser';

export { useBackend } from '@tomokit/backends';

const digest = async (values) => new Uint32Array(await crypto.subtle.digest('SHA-256', values)).join();

export async function logits(side) {
  const config = { inputChannels: 1, classes: 1, baseWidth: 4, levels: 2 };
  const unet = new UNet3d(config, initUNetWeights(config, createRandom(1)));
  const x = tf.randomUniform([1, side, side, side, 1], -1, 1, 'float32', 1);
  return [...(await unet.predict(x).data())];
}

/** Enough points for three threads. */
export async function surf() {
  const random = createRandom(1);
  const data = Int16Array.from({ length: 16 ** 3 }, () => 900 * random());
  const scan = createVolume(data, { size: [16, 16, 16], affine: scalingAffine([2, 2, 2]), space: 'RAS' });
  const points = Float64Array.from({ length: 3 * 37_000 }, () => 30 * random());
  return digest(await describeSurf(scan, points));
}

export async function decode(files) {
  const { size, affine, data } = await decodeFiles(files);
  return { size, affine: [...affine], data: [...data] };
}
