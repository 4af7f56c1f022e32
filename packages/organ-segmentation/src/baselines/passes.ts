import * as tf from '@tensorflow/tfjs-core';
import { valueAndGradients } from '@tomokit/ops3d';
import type { Baseline } from '@tomokit/networks';
import type { Pass } from '@tomokit/training';
import { voxelCount } from '@tomokit/volume';
import { patchTensor } from '../patches.js';
import type { OrganPatch, PatchSample } from './samples.js';

/** A U-Net's activations take some kilobytes a voxel, so a larger batch is learnt in parts. */
export const voxelsInPart = 2 ** 17;

const encode = (network: Baseline, patches: readonly OrganPatch[]): tf.Tensor5D[] =>
  network.encode(patchTensor(patches.map(({ image }) => image)));

const voxelLogits = (network: Baseline, patches: readonly OrganPatch[]): tf.Tensor2D =>
  tf.reshape(encode(network, patches)[0], [-1, network.config.classes]);

function partsOf({ patches, queries }: PatchSample): (readonly OrganPatch[])[] {
  const inPart = queries ? patches.length : Math.ceil(voxelsInPart / voxelCount(patches[0].image));
  return Array.from({ length: Math.ceil(patches.length / inPart) }, (_, i) =>
    patches.slice(i * inPart, (i + 1) * inPart),
  );
}

export function logitsOf(network: Baseline, sample: PatchSample): tf.Tensor2D {
  if (sample.queries) return network.decode(encode(network, sample.patches), sample.queries);
  const parts = partsOf(sample);
  if (parts.length === 1) return voxelLogits(network, parts[0]);
  return tf.concat(parts.map((part) => tf.tidy(() => voxelLogits(network, part))));
}

/**
 * Gradient accumulation for a loss, such as Dice, that needs the whole batch. The loss is differentiated with
 * respect to the logits, then each part is run again to backpropagate its share. Undefined for one part.
 */
export function passInParts(
  network: Baseline,
  sample: PatchSample,
  lossOf: (logits: tf.Tensor2D) => tf.Scalar,
): Pass | undefined {
  const parts = partsOf(sample);
  if (parts.length === 1) return undefined;
  const variables = Object.values(network.variables);
  const [logits, loss, ...gradients] = tf.tidy(() => {
    const each = parts.map((part) => tf.tidy(() => voxelLogits(network, part)));
    const { value, gradients: slopes } = valueAndGradients(() => lossOf(tf.concat(each)), each);
    let sums = variables.map((variable): tf.Tensor => tf.zerosLike(variable));
    for (const [i, part] of parts.entries()) {
      const share = valueAndGradients(() => tf.sum(tf.mul(voxelLogits(network, part), slopes[i])), variables);
      const next = sums.map((sum, n) => tf.add(sum, share.gradients[n]));
      tf.dispose([sums, share.gradients]);
      sums = next;
    }
    return [tf.concat(each), value, ...sums];
  });
  const known = tf.customGrad(() => ({
    value: tf.clone(loss),
    gradFunc: () => gradients.map((sum) => tf.clone(sum)),
  }));
  return {
    loss: () => ({ loss: known(...variables), outputs: { logits } }),
    held: [logits, loss, ...gradients],
  };
}
