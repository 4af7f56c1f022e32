import * as tf from '@tensorflow/tfjs-core';
import { checkTensor } from '@tomokit/ops3d/internal';
import { type LabelMap, TomokitError } from '@tomokit/volume';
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
    if (!alike[labels[i]]) {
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

/** The class of each voxel or query: a plain array, a label map, or a batch with the logits' leading `shape`. */
export type ClassLabels =
  ArrayLike<number> | LabelMap | { readonly data: ArrayLike<number>; readonly shape: readonly number[] };

function valuesOf(given: ClassLabels, { shape, size }: tf.Tensor): ArrayLike<number> {
  const {
    data = given,
    size: sides,
    shape: own = sides?.toReversed?.(),
  } = Object(given) as Partial<LabelMap & { shape: number[] }>;
  const labels = data as ArrayLike<number>;
  if (given instanceof tf.Tensor || labels?.length === undefined)
    throw wrongArgument(given, 'the labels', 'an array of classes, or a label map');
  const lengths = (list: readonly number[]) => list.filter((length) => length > 1).join();
  const isAligned = !own || shape.length === 2 || lengths(own) === lengths(shape.slice(0, -1));
  if (shape.length > 1 && labels.length * shape.at(-1)! === size && isAligned) return labels;
  throw new TomokitError(
    'bad-argument',
    `${labels.length} labels need logits of shape [${(own ?? [labels.length]).join(', ')}, classes], not [${shape.join(', ')}]`,
  );
}

/**
 * SCONet's loss: the mean cross-entropy, plus one minus the soft Dice score averaged over all classes,
 * the background and absent ones too. The classes are the last axis of `output`, as in [batch, z, y, x, classes].
 * Unlabelled classes and the background count as one class, with the sum of their probabilities: the
 * marginal loss of Shi et al., Medical Image Analysis 70 (2021).
 */
export function diceCrossEntropy(
  output: tf.Tensor,
  given: ClassLabels,
  { ignore, unlabelled = [] }: PartialLabels = {},
): tf.Scalar {
  checkTensor('the logits', output);
  const labels = valuesOf(given, output);
  const [queries, classes] = [labels.length, output.shape.at(-1)!];
  const all = Array.from({ length: classes }, (_, k) => k);
  const background = all.filter((k) => k === 0 || unlabelled.includes(k));
  const alike = all.map((k) => (background.includes(k) ? background : [k]));
  const groups = classes - background.length + 1;
  const shares = alike.map(({ length }) => 1 / (length * groups));
  const { allowed, counted, count } = encodeLabels(labels, alike, ignore);

  return closedFormLoss(output, () => {
    const logits = tf.reshape(output, [queries, classes]);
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
      gradient: tf.reshape(tf.add(tf.div(tf.sub(p, target), Math.max(count, 1)), diceGradient), output.shape),
    };
  });
}
