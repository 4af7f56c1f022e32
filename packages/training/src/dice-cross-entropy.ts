import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { closedFormLoss } from './closed-form-loss.js';

const smallestClassSize = 1e-5;

function oneHot(labels: ArrayLike<number>, classes: number): Float32Array {
  const rows = new Float32Array(labels.length * classes);
  for (let i = 0; i < labels.length; i++) {
    if (!(labels[i] >= 0 && labels[i] < classes)) {
      throw new TomokitError(
        'bad-argument',
        `label ${labels[i]} is not one of the classes 0 to ${classes - 1}`,
      );
    }
    rows[i * classes + labels[i]] = 1;
  }
  return rows;
}

/**
 * SCONet's loss: the mean cross-entropy, plus one minus the soft Dice score averaged over all classes,
 * the background and absent ones too. `logits` is [queries, classes]; `labels` has a class for each query.
 */
export function diceCrossEntropy(logits: tf.Tensor, labels: ArrayLike<number>): tf.Scalar {
  const [queries, classes] = logits.shape as [number, number];
  if (logits.rank !== 2 || labels.length !== queries) {
    throw new TomokitError(
      'bad-argument',
      `${labels.length} labels need logits of shape [${labels.length}, classes], not [${logits.shape.join(', ')}]`,
    );
  }
  const rows = oneHot(labels, classes);
  return closedFormLoss(logits, () => {
    const truth = tf.tensor(rows, logits.shape);
    const shifted = tf.sub(logits, tf.max(logits, 1, true));
    const logP = tf.sub(shifted, tf.log(tf.sum(tf.exp(shifted), 1, true)));
    const p = tf.exp(logP);
    const sizes = tf.maximum(tf.sum(tf.add(p, truth), 0), smallestClassSize);
    const dice = tf.div(tf.mul(tf.sum(tf.mul(p, truth), 0), 2), sizes);
    const entropy = tf.div(tf.sum(tf.mul(truth, logP)), -queries);

    const slopeByLogP = tf.mul(p, tf.div(tf.sub(dice, tf.mul(truth, 2)), tf.mul(sizes, classes)));
    const diceGradient = tf.sub(slopeByLogP, tf.mul(p, tf.sum(slopeByLogP, 1, true)));
    return {
      value: tf.add(entropy, tf.sub(1, tf.mean(dice))),
      gradient: tf.add(tf.div(tf.sub(p, truth), queries), diceGradient),
    };
  });
}
