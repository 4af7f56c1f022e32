import * as tf from '@tensorflow/tfjs-core';
import { binaryCrossEntropy, diceLoss, focalLoss, softKappaLoss } from '@tomokit/training';
import type { AneurysmRecipe } from './recipe.js';

/** Keeps a sliver of an aneurysm at a patch's edge from counting as a whole one. */
const sliverVoxels = 15;

/** The other losses count voxels, so they neglect small aneurysms. This one counts patches. */
function missLoss(logits: tf.Tensor, targets: tf.Tensor): tf.Scalar {
  const sumByPatch = (x: tf.Tensor): tf.Tensor => tf.sum(tf.reshape(x, [x.shape[0], -1]), 1);
  const missed = sumByPatch(tf.mul(tf.softplus(tf.neg(logits)), targets));
  return tf.mean(tf.div(missed, tf.add(sumByPatch(targets), sliverVoxels)));
}

/** The recipe's loss of a batch of [patches, z, y, x, 1]. */
export function weightedLoss(
  logits: tf.Tensor,
  targets: tf.Tensor,
  { losses, focal }: AneurysmRecipe['training'],
): tf.Tensor {
  const terms = {
    crossEntropy: binaryCrossEntropy,
    focal: () => focalLoss(logits, targets, focal),
    dice: diceLoss,
    kappa: softKappaLoss,
    miss: missLoss,
  };
  return (Object.keys(terms) as (keyof typeof terms)[])
    .filter((name) => losses[name] > 0)
    .map((name) => tf.mul(terms[name](logits, targets), losses[name]))
    .reduce((sum, term) => tf.add(sum, term));
}
