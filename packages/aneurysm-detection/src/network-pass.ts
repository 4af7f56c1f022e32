import * as tf from '@tensorflow/tfjs-core';
import { interpolateAxis, untaped } from '@tomokit/ops3d';
import { pool } from '@tomokit/ops3d/internal';
import type { Processing } from './recipe.js';
import { shapeChannels } from './shape-channels.js';

/**
 * The U-Net's input for cubes of [count, z, y, x]. With `pooled`, it is each shape channel's maximum and negated
 * minimum over 2×2×2 voxels, which keeps a small bulge's curvature at an eighth of the voxels.
 */
export function networkInput(cubes: tf.Tensor, processing: Processing): tf.Tensor5D {
  return untaped(() => {
    const channels = shapeChannels(cubes, processing);
    return processing.pooled
      ? (pool({ x: channels, block: [2, 2, 2], reduction: 'extremes' }) as tf.Tensor5D)
      : channels;
  });
}

/** How many of its own voxels the U-Net may leave off each face, if the logits lose `marginVoxels`. */
export function networkMargin({ pooled }: Processing, marginVoxels: number): number {
  return pooled ? Math.max(0, Math.floor((marginVoxels - 1) / 2)) : marginVoxels;
}

/** Upsamples a `pooled` U-Net's logits to `side` voxels, starting `marginVoxels` into its input. */
export function voxelLogits(
  output: tf.Tensor,
  processing: Processing,
  { side, marginVoxels = 0 }: { side: number; marginVoxels?: number },
): tf.Tensor {
  if (!processing.pooled) return output;
  const first = (marginVoxels - 0.5) / 2 - networkMargin(processing, marginVoxels);
  const positions = Array.from({ length: side }, (_, i) => first + i / 2);
  return tf.tidy(() => [3, 2, 1].reduce((x, axis) => interpolateAxis(x, positions, { axis }), output));
}
