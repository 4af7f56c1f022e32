import * as tf from '@tensorflow/tfjs-core';

/**
 * A loss that states its own gradient. Left to tfjs, the gradients of `abs` and `relu` would be wrong at a
 * logit of 0, and every intermediate tensor would be kept.
 */
export function closedFormLoss(
  logits: tf.Tensor,
  evaluate: () => { value: tf.Tensor; gradient: tf.Tensor },
): tf.Scalar {
  const loss = tf.customGrad((_logits, save) => {
    const { value, gradient } = evaluate();
    (save as tf.GradSaveFunc)([gradient]);
    return { value, gradFunc: (outer, [saved]) => tf.mul(saved, outer) };
  });
  return loss(logits) as tf.Scalar;
}
