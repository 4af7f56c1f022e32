import * as tf from '@tensorflow/tfjs-core';
import type { Weights } from '@tomokit/model-file';
import { Baseline, Sconet } from '@tomokit/sconet';
import { networkConfig } from './model.js';
import type { PatchSample } from './patch-samples.js';
import { patchTensor } from './patches.js';
import type { PointSample } from './point-samples.js';
import type { Sample } from './prepare-case.js';
import type { OrganPreset } from './presets.js';

interface Learner {
  readonly network: Sconet | Baseline;
  /** A row for each of the labels of a sample that was drawn for the same preset. */
  readonly logitsOf: (sample: Sample) => tf.Tensor2D;
}

function pointLogits(network: Sconet, sample: PointSample): tf.Tensor2D {
  return network.decode(network.encode(sample), sample.queries);
}

function patchLogits(network: Baseline, { patches, queries, labels }: PatchSample): tf.Tensor2D {
  const encoded = network.encode(patchTensor(patches.map(({ image }) => image)));
  return queries ? network.decode(encoded, queries) : tf.reshape(encoded[0], [labels.length, -1]);
}

export function createLearner(preset: OrganPreset, weights: Weights): Learner {
  const config = networkConfig(preset);
  if ('kind' in config) {
    const network = new Baseline(config, weights);
    return { network, logitsOf: (sample) => patchLogits(network, sample as PatchSample) };
  }
  const network = new Sconet(config, weights);
  return { network, logitsOf: (sample) => pointLogits(network, sample as PointSample) };
}
