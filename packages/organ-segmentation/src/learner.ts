import * as tf from '@tensorflow/tfjs-core';
import type { Weights } from '@tomokit/model-file';
import { valueAndGradients } from '@tomokit/ops3d';
import { Baseline, Sconet } from '@tomokit/sconet';
import { voxelCount } from '@tomokit/volume';
import { networkConfig } from './model.js';
import type { Patch, PatchSample } from './patch-samples.js';
import { patchTensor } from './patches.js';
import type { PointSample } from './point-samples.js';
import type { Sample } from './prepare-case.js';
import type { OrganPreset } from './presets.js';

type LossOf = (logits: tf.Tensor2D) => tf.Scalar;

/** A step's forward pass, which gives a row of logits for each label of its sample. */
export interface Pass {
  readonly run: () => { loss: tf.Tensor; outputs: { logits: tf.Tensor2D } };
  /** Tensors for the training loop to free. */
  readonly held?: tf.Tensor[];
}

interface Learner {
  readonly network: Sconet | Baseline;
  /** For a sample that was drawn for the same preset. */
  readonly passOver: (sample: Sample, lossOf: LossOf) => Pass;
}

/** A U-Net's activations take some kilobytes a voxel, so a larger batch is learnt in parts. */
const voxelsInPart = 2 ** 17;

function plainPass(logitsOf: () => tf.Tensor2D, lossOf: LossOf): Pass {
  return {
    run() {
      const logits = logitsOf();
      return { loss: lossOf(logits), outputs: { logits } };
    },
  };
}

const encode = (network: Baseline, patches: readonly Patch[]): tf.Tensor5D[] =>
  network.encode(patchTensor(patches.map(({ image }) => image)));

const voxelLogits = (network: Baseline, patches: readonly Patch[]): tf.Tensor2D =>
  tf.reshape(encode(network, patches)[0], [-1, network.config.classes]);

/**
 * The gradient of the whole batch's loss, for the memory of one part and a second forward pass: the loss gives
 * its slope at each logit, and each part is then run again to carry its own slopes back.
 */
function passInParts(network: Baseline, parts: readonly (readonly Patch[])[], lossOf: LossOf): Pass {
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
    run: () => ({ loss: known(...variables), outputs: { logits } }),
    held: [logits, loss, ...gradients],
  };
}

function passOverPatches(network: Baseline, { patches, queries }: PatchSample, lossOf: LossOf): Pass {
  if (queries) return plainPass(() => network.decode(encode(network, patches), queries), lossOf);
  const inPart = Math.ceil(voxelsInPart / voxelCount(patches[0].image));
  if (patches.length <= inPart) return plainPass(() => voxelLogits(network, patches), lossOf);
  const parts = Array.from({ length: Math.ceil(patches.length / inPart) }, (_, i) =>
    patches.slice(i * inPart, (i + 1) * inPart),
  );
  return passInParts(network, parts, lossOf);
}

function passOverPoints(network: Sconet, sample: PointSample, lossOf: LossOf): Pass {
  return plainPass(() => network.decode(network.encode(sample), sample.queries), lossOf);
}

export function createLearner(preset: OrganPreset, weights: Weights): Learner {
  const config = networkConfig(preset);
  if ('kind' in config) {
    const network = new Baseline(config, weights);
    return { network, passOver: (sample, lossOf) => passOverPatches(network, sample as PatchSample, lossOf) };
  }
  const network = new Sconet(config, weights);
  return { network, passOver: (sample, lossOf) => passOverPoints(network, sample as PointSample, lossOf) };
}
