// The U-Net of Wolny et al., eLife 9:e57613 (2020): SCONet's own, and that of its paper's baselines.
import * as tf from '@tensorflow/tfjs-core';
import { conv3d, groupNorm, maxPool3d, upsample3d } from '@tomokit/ops3d';
import { type Variables, dense, replace } from './layers.js';

interface GridOperations {
  readonly convolveAndRelu: (x: tf.Tensor5D, filter: tf.Tensor) => tf.Tensor5D;
  readonly pool: (x: tf.Tensor5D) => tf.Tensor5D;
  readonly upsample: (x: tf.Tensor5D) => tf.Tensor5D;
}

const inVolume: GridOperations = {
  convolveAndRelu: (x, filter) => conv3d(x, filter, { relu: true }),
  pool: maxPool3d,
  upsample: upsample3d,
};

/** Repeats each element along an axis. Unlike tfjs's 2D pooling and resizing, this is quick on every backend. */
function doubled(x: tf.Tensor5D, axis: number): tf.Tensor5D {
  const rows = tf.reshape(x, [tf.util.sizeFromShape(x.shape.slice(0, axis + 1)), -1]);
  const shape = x.shape.with(axis, 2 * x.shape[axis]) as tf.Tensor5D['shape'];
  return tf.reshape(tf.concat([rows, rows], 1), shape);
}

/** For slices, as [batch, 1, y, x, channels]. */
export const inPlane: GridOperations = {
  convolveAndRelu: (x, filter) => tf.relu(tf.conv3d(x, filter as tf.Tensor5D, 1, 'same')),
  pool: (x) => tf.tidy(() => maxPool3d(doubled(x, 1))),
  upsample: (x) => tf.tidy(() => doubled(doubled(x, 3), 2)),
};

export function normalise(x: tf.Tensor5D, variables: Variables, unit: string, relu = false): tf.Tensor5D {
  const [scale, offset] = [variables[`${unit}.scale`], variables[`${unit}.offset`]];
  return groupNorm(x, { scale, offset, epsilon: 1e-5, relu });
}

/** Frees its input. */
export function unet(
  grid: tf.Tensor5D,
  variables: Variables,
  levels: number,
  { convolveAndRelu, pool, upsample } = inVolume,
): tf.Tensor5D {
  /** Two units of norm, convolution and ReLU. Frees its input. */
  function convolveTwice(x: tf.Tensor5D, name: string): tf.Tensor5D {
    for (const unit of [`${name}.a`, `${name}.b`]) {
      if (`${unit}.scale` in variables) x = replace(x, () => normalise(x, variables, unit));
      x = replace(x, () => convolveAndRelu(x, variables[`${unit}.filter`]));
    }
    return x;
  }

  const skips: tf.Tensor5D[] = [];
  let x = convolveTwice(grid, 'unet.down0');
  for (let level = 1; level < levels; level++) {
    skips.push(x);
    x = convolveTwice(pool(x), `unet.down${level}`);
  }
  for (let level = levels - 2; level >= 0; level--) {
    x = replace(x, () => tf.concat([skips[level], upsample(x)], 4));
    skips[level].dispose();
    x = convolveTwice(x, `unet.up${level}`);
  }
  return dense(x, variables, 'unet.output');
}
