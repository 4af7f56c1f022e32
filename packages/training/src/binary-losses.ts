import * as tf from '@tensorflow/tfjs-core';
import { checkNumbers, checkTensor } from '@tomokit/ops3d/internal';
import { TomokitError } from '@tomokit/volume';
import { closedFormLoss } from './closed-form-loss.js';

/** The options of `focalLoss`. */
export interface FocalOptions {
  /** The weight of the foreground; the background has 1 − `alpha`. Default 0.8. */
  readonly alpha?: number;
  /** How strongly easy voxels are discounted. Default 2. */
  readonly gamma?: number;
}

/** The options of `diceLoss` and `softKappaLoss`. */
export interface OverlapOptions {
  /** Added to the numerator and denominator, in voxels, so that two empty masks score 1. Default 1. */
  readonly smoothing?: number;
}

function binaryLoss(logits: tf.Tensor, targets: tf.Tensor, evaluate: Parameters<typeof closedFormLoss>[1]) {
  checkTensor('the logits', logits);
  checkTensor('the targets', targets);
  if (!tf.util.arraysEqual(logits.shape, targets.shape)) {
    throw new TomokitError(
      'bad-argument',
      `logits of shape [${logits.shape.join(', ')}] need targets of that shape, not [${targets.shape.join(', ')}]`,
    );
  }
  return closedFormLoss(logits, evaluate);
}

/** Only ever takes the exponential of a negative number, so it cannot overflow. */
export function crossEntropyPerVoxel(logits: tf.Tensor, targets: tf.Tensor): tf.Tensor {
  return tf.add(tf.sub(tf.relu(logits), tf.mul(logits, targets)), tf.softplus(tf.neg(tf.abs(logits))));
}

/** The mean binary cross-entropy. Targets lie in [0, 1] and have the logits' shape, as in all binary losses. */
export function binaryCrossEntropy(logits: tf.Tensor, targets: tf.Tensor): tf.Scalar {
  return binaryLoss(logits, targets, () => ({
    value: tf.mean(crossEntropyPerVoxel(logits, targets)),
    gradient: tf.div(tf.sub(tf.sigmoid(logits), targets), logits.size),
  }));
}

/** The mean over voxels of αₜ (1 − pₜ)^γ times the cross-entropy (Lin et al., 2017). */
export function focalLoss(
  logits: tf.Tensor,
  targets: tf.Tensor,
  { alpha = 0.8, gamma = 2 }: FocalOptions = {},
): tf.Scalar {
  checkNumbers({ alpha }, { most: 1 });
  checkNumbers({ gamma });
  return binaryLoss(logits, targets, () => {
    const entropy = crossEntropyPerVoxel(logits, targets);
    const [p, notP] = [tf.sigmoid(logits), tf.sigmoid(tf.neg(logits))];
    // Kept above 0, for its logarithm and as a divisor.
    const miss = tf.add(tf.add(tf.mul(p, tf.sub(1, targets)), tf.mul(notP, targets)), 1e-30);
    const missSlope = tf.mul(tf.mul(p, notP), tf.sub(1, tf.mul(targets, 2)));
    const classWeight = tf.add(tf.mul(targets, 2 * alpha - 1), 1 - alpha);
    const weight = tf.mul(classWeight, tf.exp(tf.mul(tf.log(miss), gamma)));
    const slope = tf.add(tf.sub(p, targets), tf.mul(tf.mul(entropy, gamma), tf.div(missSlope, miss)));
    return { value: tf.mean(tf.mul(weight, entropy)), gradient: tf.div(tf.mul(weight, slope), logits.size) };
  });
}

/** 1 − (2I − cPT + s) / (P + T − cPT + s), where c is `chance`: 0 for Dice and 2/N for kappa. */
function overlapLoss(logits: tf.Tensor, targets: tf.Tensor, chance: number, smoothing: number): tf.Scalar {
  checkNumbers({ smoothing });
  return binaryLoss(logits, targets, () => {
    const p = tf.sigmoid(logits);
    const [predicted, actual] = [tf.sum(p), tf.sum(targets)];
    const chancePerVoxel = tf.mul(actual, chance);
    const shift = tf.sub(smoothing, tf.mul(chancePerVoxel, predicted));
    const denominator = tf.add(tf.add(predicted, actual), shift);
    const score = tf.div(tf.add(tf.mul(tf.sum(tf.mul(p, targets)), 2), shift), denominator);
    const backgroundSlope = tf.add(chancePerVoxel, tf.mul(score, tf.sub(1, chancePerVoxel)));
    const slope = tf.div(tf.sub(backgroundSlope, tf.mul(targets, 2)), denominator);
    return { value: tf.sub(1, score), gradient: tf.mul(slope, tf.mul(p, tf.sigmoid(tf.neg(logits)))) };
  });
}

/** One minus the soft Dice score, pooled over the whole batch. */
export function diceLoss(
  logits: tf.Tensor,
  targets: tf.Tensor,
  { smoothing = 1 }: OverlapOptions = {},
): tf.Scalar {
  return overlapLoss(logits, targets, 0, smoothing);
}

/** One minus Cohen's kappa of the probabilities, pooled over the whole batch. */
export function softKappaLoss(
  logits: tf.Tensor,
  targets: tf.Tensor,
  { smoothing = 1 }: OverlapOptions = {},
): tf.Scalar {
  return overlapLoss(logits, targets, 2 / logits.size, smoothing);
}
