import * as tf from '@tensorflow/tfjs-core';
import { filterAxis, volumeToTensor } from '@tomokit/ops3d';
import { checkPoint, gaussianTaps, takeValues } from '@tomokit/ops3d/internal';
import { type Vec3, type Volume, volumeOn } from '@tomokit/volume';
import { checkVolume } from '@tomokit/volume/internal';

export const onBackend = (image: Volume, change: (values: tf.Tensor4D) => tf.Tensor): Promise<Float32Array> =>
  takeValues(tf.tidy(() => change(volumeToTensor(image))));

/** SciPy's `gaussian_filter`, with a sigma for each of x, y and z; 0 leaves that axis alone. */
export async function blurVolume(image: Volume, sigmaVoxels: Vec3): Promise<Volume<Float32Array>> {
  checkPoint(sigmaVoxels, 'sigmaVoxels');
  const along = (x: tf.Tensor, sigma: number, axis: number): tf.Tensor =>
    filterAxis(x, sigma > 0 ? gaussianTaps(sigma) : [1], { axis: 2 - axis, border: 'mirror' });
  return volumeOn(image, await onBackend(image, (values) => sigmaVoxels.reduce(along, values)));
}

/** Simulates thicker slices: each takes `share` from each neighbour along z. The end slices are unchanged. */
export function thickenSlices(image: Volume, share: number): Volume<Float32Array> {
  checkVolume(image, 'the image');
  const { data, size } = image;
  const [values, slice] = [new Float32Array(data), size[0] * size[1]];
  for (let i = slice; i < values.length - slice; i++)
    values[i] += share * (data[i - slice] + data[i + slice] - 2 * data[i]);
  return volumeOn(image, values);
}
