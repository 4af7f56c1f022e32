import * as tf from '@tensorflow/tfjs-core';
import { linear } from '@tomokit/ops3d';

/**
 * Learning without forgetting (Li and Hoiem, TPAMI 2018): the cross-entropy from the `earlier` logits' odds among
 * the background and the `inherited` organs. Queries with another label have a reference, and add nothing.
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

  // A small organ has few queries, so each class adds a Dice loss too. With squares, it is least where both agree.
  const p = tf.mul(tf.exp(logP), counted);
  const sizes = tf.add(tf.sum(tf.add(tf.square(p), tf.square(target)), 0), 1);
  return tf.add(entropy, tf.sum(tf.div(tf.sum(tf.square(tf.sub(p, target)), 0), sizes)));
}
