import * as tf from '@tensorflow/tfjs-core';
import { linear } from '@tomokit/ops3d';

/**
 * Learning without forgetting (Li and Hoiem, TPAMI 2018): cross-entropy against the `earlier` model's softmax
 * over the background and the `inherited` organs. Queries with any other label have ground truth, and are
 * skipped.
 */
export function distillationLoss(
  logits: tf.Tensor2D,
  earlier: tf.Tensor2D,
  labels: Int32Array,
  inherited: readonly number[],
): tf.Scalar {
  const kept = [0, ...inherited];
  const picking = tf.tensor2d(
    Array.from({ length: logits.shape[1] }, (_, label) => kept.map((one) => +(one === label))),
  );
  const isKept = Float32Array.from(labels, (label) => +kept.includes(label));
  const counted = tf.tensor2d(isKept, [labels.length, 1]);
  const target = tf.mul(tf.softmax(linear(earlier, picking)), counted);
  const logP = tf.logSoftmax(linear(logits, picking));
  const entropy = tf.div(tf.sum(tf.mul(target, logP)), -labels.length);

  // A Dice term per class helps small organs. Its squared form is least when the two models agree.
  const p = tf.mul(tf.exp(logP), counted);
  const sizes = tf.add(tf.sum(tf.add(tf.square(p), tf.square(target)), 0), 1);
  return tf.add(entropy, tf.sum(tf.div(tf.sum(tf.square(tf.sub(p, target)), 0), sizes)));
}
