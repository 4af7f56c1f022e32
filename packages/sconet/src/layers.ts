import * as tf from '@tensorflow/tfjs-core';
import {
  type Grouping,
  type LinearOptions,
  conv3d,
  groupNorm,
  linear,
  maxOverCell,
  maxPool3d,
  upsample3d,
} from '@tomokit/ops3d';
import { blockCount, levelCount } from './parameters.js';

type Variables = Readonly<Record<string, tf.Tensor>>;

function dense<T extends tf.Tensor>(x: T, variables: Variables, name: string, options?: LinearOptions): T {
  return linear(x, variables[`${name}.weight`], { bias: variables[`${name}.bias`], ...options });
}

function residualBlock(x: tf.Tensor2D, variables: Variables, name: string): tf.Tensor2D {
  const residual = `${name}.shortcut.weight` in variables ? dense(x, variables, `${name}.shortcut`) : x;
  const hidden = dense(x, variables, `${name}.a`, { reluInput: true });
  return dense(hidden, variables, `${name}.b`, { reluInput: true, residual });
}

/** Gives `next()` and frees `previous`, so that a chain of layers holds one activation at a time. */
function replace<T extends tf.Tensor>(previous: tf.Tensor, next: () => T): T {
  const value = tf.tidy(next);
  previous.dispose();
  return value;
}

/** A PointNet whose blocks also see the maximum over each point's cell. */
export function pointNet(positions: tf.Tensor2D, variables: Variables, cells: Grouping): tf.Tensor2D {
  let x = tf.tidy(() =>
    residualBlock(dense(positions, variables, 'points.input'), variables, 'points.block0'),
  );
  for (let i = 1; i < blockCount; i++) {
    x = replace(x, () =>
      residualBlock(tf.concat([x, maxOverCell(x, cells)], 1), variables, `points.block${i}`),
    );
  }
  return dense(x, variables, 'points.output');
}

/** Two units of norm, convolution and ReLU. Frees its input. */
function convolveTwice(x: tf.Tensor5D, variables: Variables, name: string): tf.Tensor5D {
  for (const unit of [`${name}.a`, `${name}.b`]) {
    const [scale, offset] = [variables[`${unit}.scale`], variables[`${unit}.offset`]];
    x = replace(x, () => groupNorm(x, { scale, offset, epsilon: 1e-5 }));
    x = replace(x, () => conv3d(x, variables[`${unit}.filter`], { relu: true }));
  }
  return x;
}

/** Frees its input. */
export function latentUNet(grid: tf.Tensor5D, variables: Variables): tf.Tensor5D {
  const skips: tf.Tensor5D[] = [];
  let x = convolveTwice(grid, variables, 'unet.down0');
  for (let level = 1; level < levelCount; level++) {
    skips.push(x);
    x = convolveTwice(maxPool3d(x), variables, `unet.down${level}`);
  }
  for (let level = levelCount - 2; level >= 0; level--) {
    x = replace(x, () => tf.concat([skips[level], upsample3d(x)], 4));
    x = convolveTwice(x, variables, `unet.up${level}`);
  }
  return dense(x, variables, 'unet.output');
}

export function occupancyDecoder(features: tf.Tensor2D, variables: Variables): tf.Tensor2D {
  const addBlock = (i: number, residual?: tf.Tensor): tf.Tensor2D =>
    residualBlock(
      dense(features, variables, `decoder.latent${i}`, { residual }),
      variables,
      `decoder.block${i}`,
    );
  let x = tf.tidy(() => addBlock(0));
  for (let i = 1; i < blockCount; i++) x = replace(x, () => addBlock(i, x));
  return dense(x, variables, 'decoder.output', { reluInput: true });
}
