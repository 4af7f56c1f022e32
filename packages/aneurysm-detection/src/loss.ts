import * as tf from '@tensorflow/tfjs-core';
import { binaryCrossEntropy, diceLoss, focalLoss, softKappaLoss } from '@tomokit/training';
import type { AneurysmRecipe } from './recipe.js';

/** Keeps a sliver of an aneurysm at a patch's edge from counting as a whole one. */
const sliverVoxels = 15;

const sumByPatch = (x: tf.Tensor): tf.Tensor => tf.sum(tf.reshape(x, [x.shape[0], -1]), 1);

/** The cross-entropy of aneurysm voxels, averaged per patch so that small aneurysms are not neglected. */
function missLoss(logits: tf.Tensor, targets: tf.Tensor): tf.Scalar {
  const missed = sumByPatch(tf.mul(tf.softplus(tf.neg(logits)), targets));
  return tf.mean(tf.div(missed, tf.add(sumByPatch(targets), sliverVoxels)));
}

/** A false positive counts once whatever its size, so this grows only slowly with a patch's wrong voxels. */
function falseAlarmLoss(logits: tf.Tensor, targets: tf.Tensor): tf.Scalar {
  const wrong = sumByPatch(tf.mul(tf.softplus(logits), tf.sub(1, targets)));
  return tf.mean(tf.log(tf.add(tf.div(wrong, sliverVoxels), 1)));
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
    falseAlarm: falseAlarmLoss,
  };
  return (Object.keys(terms) as (keyof typeof terms)[])
    .flatMap((name) => (losses[name] ? [tf.mul(terms[name](logits, targets), losses[name])] : []))
    .reduce((sum, term) => tf.add(sum, term));
}
