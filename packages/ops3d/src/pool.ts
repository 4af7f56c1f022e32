import * as tf from '@tensorflow/tfjs-core';
import { checkVolumes } from './shapes.js';
import { withGradient } from './tape.js';

const halving = { filterSize: 2, strides: 2, pad: 'valid' } as const;

/** The maximum of each 2×2×2 block of [batch, z, y, x, channels]. An odd side loses its last plane. */
export function maxPool3d(x: tf.Tensor): tf.Tensor5D {
  checkVolumes("maxPool3d's input", x, 2);
  return withGradient('maxPool3d', [x], () => {
    const value = tf.maxPool3d(x as tf.Tensor5D, halving.filterSize, halving.strides, halving.pad);
    return {
      value,
      saved: [x, value],
      backward: (dy, [input, output]) => [
        () => tf.engine().runKernel<tf.Tensor>(tf.MaxPool3DGrad, { dy, input, output }, halving),
      ],
    };
  });
}

/** Doubles each side of [batch, z, y, x, channels] by repeating voxels. */
export function upsample3d(x: tf.Tensor): tf.Tensor5D {
  checkVolumes("upsample3d's input", x);
  const [batch, depth, height, width, channels] = x.shape;
  // The runs of values that repeat: a voxel, then a doubled line, then a doubled plane.
  const runs = [channels, 2 * width * channels, 4 * height * width * channels];
  const repeat = (t: tf.Tensor, run: number): tf.Tensor => {
    const rows = tf.reshape(t, [-1, run]);
    return tf.concat([rows, rows], 1);
  };
  const fold = (t: tf.Tensor, run: number): tf.Tensor => tf.sum(tf.reshape(t, [-1, 2, run]), 1);
  return withGradient('upsample3d', [x], () => ({
    value: tf.reshape<tf.Rank.R5>(runs.reduce(repeat, x), [
      batch,
      2 * depth,
      2 * height,
      2 * width,
      channels,
    ]),
    backward: (dy) => [() => tf.reshape(runs.reduceRight(fold, dy), x.shape)],
  }));
}
