import * as tf from '@tensorflow/tfjs-core';
import { checkTensor } from '@tomokit/ops3d/internal';
import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { closedFormLoss } from './closed-form-loss.js';

/** What a case's labels leave open. */
export interface PartialLabels {
  /** Queries with this label teach nothing. */
  readonly ignore?: number;
  /** Classes that nobody outlined, so that a query labelled 0 may be any of them. */
  readonly unlabelled?: readonly number[];
}

const smallestClassSize = 1e-5;
/** Taken off the logit of a class that a query cannot be. */
const exclusion = 1e9;

/** `allowed` has 1 for each class that a query may be; `counted` has 1 for each query that is not ignored. */
function encodeLabels(labels: ArrayLike<number>, alike: readonly number[][], ignore: number | undefined) {
  const classes = alike.length;
  const allowed = new Float32Array(labels.length * classes);
  const counted = new Float32Array(labels.length);
  let count = 0;
  for (let i = 0; i < labels.length; i++) {
    if (labels[i] === ignore) continue;
    if (!(labels[i] in alike)) {
      throw new TomokitError(
        'bad-argument',
        `label ${labels[i]} is not one of the classes 0 to ${classes - 1}`,
      );
    }
    for (const k of alike[labels[i]]) allowed[i * classes + k] = 1;
    counted[i] = 1;
    count++;
  }
  return { allowed, counted, count };
}

function logSoftmax(logits: tf.Tensor): tf.Tensor {
  const shifted = tf.sub(logits, tf.max(logits, 1, true));
  return tf.sub(shifted, tf.log(tf.sum(tf.exp(shifted), 1, true)));
}

/**
 * SCONet's loss: the mean cross-entropy, plus one minus the soft Dice score averaged over all classes,
 * the background and absent ones too. `logits` is [queries, classes]; `labels` has a class for each query.
 * Unlabelled classes and the background count as one class, with the sum of their probabilities: the
 * marginal loss of Shi et al., Medical Image Analysis 70 (2021).
 */
export function diceCrossEntropy(
  logits: tf.Tensor,
  labels: ArrayLike<number>,
  { ignore, unlabelled = [] }: PartialLabels = {},
): tf.Scalar {
  checkTensor('the logits', logits);
  if (labels?.length === undefined) throw wrongArgument(labels, 'the labels', 'an array of classes');
  const [queries, classes] = logits.shape as [number, number];
  if (logits.rank !== 2 || labels.length !== queries) {
    throw new TomokitError(
      'bad-argument',
      `${labels.length} labels need logits of shape [${labels.length}, classes], not [${logits.shape.join(', ')}]`,
    );
  }
  const all = Array.from({ length: classes }, (_, k) => k);
  const background = all.filter((k) => k === 0 || unlabelled.includes(k));
  const alike = all.map((k) => (background.includes(k) ? background : [k]));
  const groups = classes - background.length + 1;
  const shares = alike.map(({ length }) => 1 / (length * groups));
  const { allowed, counted, count } = encodeLabels(labels, alike, ignore);

  return closedFormLoss(logits, () => {
    const truth = tf.tensor(allowed, logits.shape);
    const logP = logSoftmax(logits);
    const p = count < queries ? tf.mul(tf.exp(logP), tf.tensor(counted, [queries, 1])) : tf.exp(logP);

    // The network's own view of which allowed class a query is, and the log of their summed probability.
    let [target, logAllowed] = [truth, logP];
    if (groups < classes) {
      const logTarget = logSoftmax(tf.add(logits, tf.mul(tf.sub(truth, 1), exclusion)));
      [target, logAllowed] = [tf.mul(tf.exp(logTarget), truth), tf.sub(logP, logTarget)];
    }
    const entropy = tf.div(tf.sum(tf.mul(target, logAllowed)), -Math.max(count, 1));

    const sameGroup = tf.tensor2d(alike.map((group) => all.map((k) => +group.includes(k))));
    const sumByGroup = (rows: tf.Tensor) => tf.sum(tf.mul(sameGroup, tf.sum(rows, 0)), 1);
    const sizes = tf.maximum(tf.add(sumByGroup(p), tf.sum(truth, 0)), smallestClassSize);
    const dice = tf.div(tf.mul(sumByGroup(tf.mul(p, truth)), 2), sizes);

    const slopeByLogP = tf.mul(p, tf.div(tf.sub(dice, tf.mul(truth, 2)), tf.mul(sizes, groups)));
    const diceGradient = tf.sub(slopeByLogP, tf.mul(p, tf.sum(slopeByLogP, 1, true)));
    return {
      value: tf.add(entropy, tf.sub(1, tf.sum(tf.mul(dice, shares)))),
      gradient: tf.add(tf.div(tf.sub(p, target), Math.max(count, 1)), diceGradient),
    };
  });
}
