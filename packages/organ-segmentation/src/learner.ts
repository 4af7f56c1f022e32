import * as tf from '@tensorflow/tfjs-core';
import type { Weights } from '@tomokit/model-file';
import { valueAndGradients } from '@tomokit/ops3d';
import { Baseline, ImplicitUNet, type Network, Sconet } from '@tomokit/sconet';
import { voxelCount } from '@tomokit/volume';
import { cellTensor, imageTensor } from './implicit/input.js';
import { networkConfig } from './model.js';
import type { OrganPatch, PatchSample } from './baselines/samples.js';
import { patchTensor } from './patches.js';
import type { PointSample } from './sconet/samples.js';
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
  readonly network: Network;
  /** For a sample that was drawn for the same preset. */
  passOver(this: void, sample: Sample, lossOf: LossOf): Pass;
  /** The logits of that pass alone. */
  predict(this: void, sample: Sample): tf.Tensor2D;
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

const encode = (network: Baseline, patches: readonly OrganPatch[]): tf.Tensor5D[] =>
  network.encode(patchTensor(patches.map(({ image }) => image)));

const voxelLogits = (network: Baseline, patches: readonly OrganPatch[]): tf.Tensor2D =>
  tf.reshape(encode(network, patches)[0], [-1, network.config.classes]);

/**
 * The gradient of the whole batch's loss, for the memory of one part and a second forward pass: the loss gives
 * its slope at each logit, and each part is then run again to carry its own slopes back.
 */
function passInParts(network: Baseline, parts: readonly (readonly OrganPatch[])[], lossOf: LossOf): Pass {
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

function partsOf({ patches, queries }: PatchSample): (readonly OrganPatch[])[] {
  const inPart = queries ? patches.length : Math.ceil(voxelsInPart / voxelCount(patches[0].image));
  return Array.from({ length: Math.ceil(patches.length / inPart) }, (_, i) =>
    patches.slice(i * inPart, (i + 1) * inPart),
  );
}

function baselineLearner(network: Baseline): Learner {
  const logitsOf = ({ queries }: PatchSample, part: readonly OrganPatch[]): tf.Tensor2D =>
    queries ? network.decode(encode(network, part), queries) : voxelLogits(network, part);
  return {
    network,
    passOver(sample: PatchSample, lossOf) {
      const parts = partsOf(sample);
      if (parts.length > 1) return passInParts(network, parts, lossOf);
      return plainPass(() => logitsOf(sample, parts[0]), lossOf);
    },
    predict: (sample: PatchSample) =>
      tf.tidy(() => tf.concat(partsOf(sample).map((part) => tf.tidy(() => logitsOf(sample, part))))),
  };
}

function plainLearner<Own extends Sample>(network: Network, logitsOf: (sample: Own) => tf.Tensor2D): Learner {
  return {
    network,
    passOver: (sample: Own, lossOf) => plainPass(() => logitsOf(sample), lossOf),
    predict: (sample: Own) => tf.tidy(() => logitsOf(sample)),
  };
}

export function createLearner(preset: OrganPreset, weights: Weights): Learner {
  const config = networkConfig(preset);
  if (!('kind' in config)) {
    const network = new Sconet(config, weights);
    return plainLearner(network, (sample: PointSample) =>
      network.decode(network.encode(sample), sample.queries),
    );
  }
  if (config.kind !== 'implicit-unet') return baselineLearner(new Baseline(config, weights));
  const network = new ImplicitUNet(config, weights);
  return plainLearner(network, ({ patches: [{ image }], queries }: PatchSample) =>
    network.decode(network.encode(cellTensor(image)), imageTensor(image), queries!),
  );
}
