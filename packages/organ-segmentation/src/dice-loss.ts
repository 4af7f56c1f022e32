import * as tf from '@tensorflow/tfjs-core';
import { linear } from '@tomokit/ops3d';
import type { PartialLabels } from '@tomokit/training';

/** The Dice term of `diceCrossEntropy` alone, with which the paper trains its U-Nets. */
export function softDiceLoss(
  logits: tf.Tensor2D,
  labels: Int32Array,
  { ignore, unlabelled = [] }: PartialLabels = {},
): tf.Scalar {
  const [count, classes] = logits.shape;
  const all = [...Array(classes).keys()];
  const groups = all.filter((label) => !unlabelled.includes(label));
  const groupOf = all.map((label) => Math.max(groups.indexOf(label), 0));
  const oneHot = new Float32Array(count * groups.length);
  for (let n = 0; n < count; n++)
    if (labels[n] !== ignore) oneHot[n * groups.length + groupOf[labels[n]]] = 1;

  const truth = tf.tensor2d(oneHot, [count, groups.length]);
  const merging = tf.tensor2d(groupOf.map((own) => groups.map((_, group) => Number(group === own))));
  const p = tf.mul(linear(tf.softmax(logits), merging), tf.sum(truth, 1, true));
  const sizes = tf.add(tf.sum(tf.add(p, truth), 0), 1e-5);
  return tf.sub(1, tf.mean(tf.div(tf.mul(tf.sum(tf.mul(p, truth), 0), 2), sizes)));
}
