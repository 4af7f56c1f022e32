import * as tf from '@tensorflow/tfjs-core';
import type { PartialLabels } from '@tomokit/training';

/** The loss is about linear until an absent organ takes this share of the queries, then logarithmic. */
const linearShare = 0.01;

/**
 * Penalises the predicted volume of organs that are absent from the ground truth. Their Dice is 0 whatever
 * the network does, and a small false positive hardly moves the mean cross-entropy.
 */
export function absentOrganLoss(
  logits: tf.Tensor2D,
  labels: Int32Array,
  { ignore, unlabelled = [] }: PartialLabels = {},
): tf.Scalar {
  const [queries, classes] = logits.shape;
  const isAbsent = Array.from(
    { length: classes },
    (_, label) => +(label > 0 && !unlabelled.includes(label) && !labels.includes(label)),
  );
  if (!isAbsent.includes(1)) return tf.scalar(0);
  const counted = new Float32Array(queries).map((_, i) => +(labels[i] !== ignore));
  const sizes = tf.sum(tf.mul(tf.softmax(logits), tf.tensor2d(counted, [queries, 1])), 0);
  return tf.mean(tf.mul(tf.log(tf.add(tf.div(sizes, linearShare * queries), 1)), isAbsent));
}
