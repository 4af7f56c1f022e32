import * as tf from '@tensorflow/tfjs-core';
import { checkTensor } from '@tomokit/ops3d/internal';
import { type Formula, evaluateFormula, upload } from '@tomokit/ops3d/kernels';
import { type LabelMap, TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { crossEntropyPerVoxel } from './binary-losses.js';
import { closedFormLoss } from './closed-form-loss.js';

/** Which parts of a case's labels are unknown, for training on partly labelled data. */
export interface PartialLabels {
  /** Voxels or query points with this label are left out of the loss. */
  readonly ignore?: number;
  /** Classes that were not annotated, so that a voxel or query point labelled 0 may be any of them. */
  readonly unlabelled?: readonly number[];
}

/** How the Dice score of a loss is taken. */
export interface DiceOptions {
  /** nnU-Net's Dice loss: no background, smoothing of 10⁻⁵, and −Dice instead of 1 − Dice. */
  readonly foregroundOnly?: boolean;
  /** Computes Dice for each sample, instead of pooling the whole batch. */
  readonly perSample?: boolean;
}

const smallestClassSize = 1e-5;
/** Taken off the logit of a class that a query cannot be. */
const exclusion = 1e9;
/** Divides the Dice score of a class that does not count. */
const leftOut = 1e20;

/** The first class in the group of each query's label, or −1 if it is ignored; and how many are not. */
function groupsOf(labels: ArrayLike<number>, firsts: readonly number[], ignore: number | undefined) {
  const values = new Float32Array(labels.length);
  let count = 0;
  for (let i = 0; i < labels.length; i++) {
    const first = labels[i] === ignore ? -1 : firsts[labels[i]];
    if (first === undefined) {
      throw new TomokitError(
        'bad-argument',
        `label ${labels[i]} is not one of the classes 0 to ${firsts.length - 1}`,
      );
    }
    values[i] = first;
    if (first >= 0) count++;
  }
  return { values, count };
}

const evaluate = (formula: Formula, ...operands: tf.Tensor[]) => evaluateFormula({ formula, operands });
const sumOverClasses = (formula: Formula, ...operands: tf.Tensor[]) =>
  evaluateFormula({ formula, operands, sumRows: true });

const power: Formula = ({ exp, sub }, logit, most) => [exp(sub(logit, most))];
const logShare: Formula = ({ sub }, logit, most, logTotal) => [sub(sub(logit, most), logTotal)];

function logSoftmax(logits: tf.Tensor): tf.Tensor {
  return tf.tidy(() => {
    const most = tf.max(logits, 1, true);
    return evaluate(logShare, logits, most, tf.log(sumOverClasses(power, logits, most)[0]))[0];
  });
}

/** A class's probability, and 1 if the query may be of it. Both are 0 for an ignored query. */
const chances: Formula = ({ abs, add, constant, exp, gate, relu, sub }, logP, group, own) => [
  gate(exp(logP), add(group, constant(1))),
  relu(sub(constant(1), abs(sub(group, own)))),
];
const times: Formula = ({ mul }, a, b) => [mul(a, b)];
/** The derivative of the Dice term with respect to the log of a probability. */
const diceSlope: Formula = ({ add, div, mul, sub }, p, truth, dice, size) => [
  mul(p, div(sub(dice, add(truth, truth)), size)),
];
const wholeGradient: Formula = (math, p, truth, dice, size, slopes, target, count) => {
  const { add, div, mul, sub } = math;
  return [add(div(sub(p, target), count), sub(diceSlope(math, p, truth, dice, size)[0], mul(p, slopes)))];
};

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
  { ignore, unlabelled = [], foregroundOnly = false, perSample }: PartialLabels & DiceOptions = {},
): tf.Scalar {
  checkTensor('the logits', output);
  const labels = valuesOf(given, output);
  const [queries, classes] = [labels.length, output.shape.at(-1)!];
  const all = Array.from({ length: classes }, (_, k) => k);
  const background = all.filter((k) => k === 0 || unlabelled.includes(k));
  const alike = all.map((k) => (background.includes(k) ? background : [k]));
  const groups = classes - background.length + 1;
  const pools = perSample ? output.shape[0] : 1;
  const terms = pools * Math.max(1, groups - +foregroundOnly);
  const divisors = alike.map((group) => (foregroundOnly && group === background ? leftOut : terms));
  const shares = alike.map(({ length }, k) => 1 / (length * divisors[k]));
  const firsts = alike.map(([first]) => first);
  const { values, count } = groupsOf(labels, firsts, ignore);

  return closedFormLoss(output, () => {
    // With the queries last, even two classes fill the vectors.
    const logits = tf.transpose(tf.reshape(output, [pools, -1, classes]), [0, 2, 1]);
    const byClass = (list: number[]) => tf.tensor2d(list, [classes, 1]);
    const logP = logSoftmax(logits);
    const [p, truth] = evaluate(
      chances,
      logP,
      upload({ values, shape: [pools, 1, queries / pools] }),
      byClass(firsts),
    );

    // The softmax over only the classes that a label allows, and the log of their summed probability.
    const [target, logAllowed] = tf.tidy((): tf.Tensor[] => {
      if (groups === classes) return [truth, logP];
      const logTarget = logSoftmax(tf.tidy(() => tf.add(logits, tf.mul(tf.sub(truth, 1), exclusion))));
      return [tf.mul(tf.exp(logTarget), truth), tf.sub(logP, logTarget)];
    });
    const counted = tf.scalar(Math.max(count, 1));
    const entropy = tf.tidy(() => tf.div(tf.sum(sumOverClasses(times, target, logAllowed)[0]), counted));
    tf.dispose([logits, logP, logAllowed]);

    const sameGroup = tf.tensor2d(alike.map((group) => all.map((k) => +group.includes(k))));
    const sumByGroup = (rows: tf.Tensor) =>
      tf.sum(tf.mul(sameGroup, tf.expandDims(tf.sum(rows, 2), 1)), 2, true);
    const smoothing = foregroundOnly ? smallestClassSize : 0;
    const totals = tf.add(tf.add(sumByGroup(p), tf.sum(truth, 2, true)), smoothing);
    const sizes = tf.maximum(totals, smallestClassSize);
    const dice = tf.tidy(() => tf.div(tf.add(tf.mul(sumByGroup(tf.mul(p, truth)), 2), smoothing), sizes));

    const operands = [p, truth, dice, tf.mul(sizes, byClass(divisors))];
    const [gradient] = evaluate(
      wholeGradient,
      ...operands,
      ...sumOverClasses(diceSlope, ...operands),
      target,
      counted,
    );
    return {
      value: tf.sub(tf.sub(+!foregroundOnly, tf.sum(tf.mul(dice, byClass(shares)))), entropy),
      gradient: tf.reshape(tf.transpose(gradient, [0, 2, 1]), output.shape),
    };
  });
}

/**
 * nnU-Net's loss for regions, which may overlap: the mean binary cross-entropy minus the mean soft Dice
 * score. `regions` lists the labels of each logit. A region with an unlabelled class ignores voxels labelled
 * 0.
 */
export function regionDiceCrossEntropy(
  output: tf.Tensor,
  given: ClassLabels,
  options: PartialLabels &
    Pick<DiceOptions, 'perSample'> & { readonly regions: readonly (readonly number[])[] },
): tf.Scalar {
  checkTensor('the logits', output);
  const { regions, ignore, unlabelled = [], perSample } = options;
  const [labels, width] = [valuesOf(given, output), output.shape.at(-1)!];
  if (regions?.length !== width) throw wrongArgument(regions, 'the regions', `${width} lists of labels`);
  const [inside, counted] = [new Float32Array(output.size), new Float32Array(output.size)];
  let count = 0;
  regions.forEach((region, k) => {
    const isOpen = region.some((label) => unlabelled.includes(label));
    for (let i = 0; i < labels.length; i++) {
      if (labels[i] === ignore || (isOpen && labels[i] === 0)) continue;
      inside[i * width + k] = +(labels[i] > 0 && region.includes(labels[i]));
      count += counted[i * width + k] = 1;
    }
  });
  return closedFormLoss(output, () => {
    const logits = tf.reshape(output, [perSample ? output.shape[0] : 1, -1, width]);
    const [truth, mask] = [inside, counted].map((values) => tf.tensor(values, logits.shape));
    const p = tf.tidy(() => tf.mul(tf.sigmoid(logits), mask));
    const sizes = tf.tidy(() => tf.add(tf.sum(tf.add(p, truth), 1, true), smallestClassSize));
    const dice = tf.tidy(() =>
      tf.div(tf.add(tf.mul(tf.sum(tf.mul(p, truth), 1, true), 2), smallestClassSize), sizes),
    );
    const slope = tf.tidy(() => tf.div(tf.sub(dice, tf.mul(truth, 2)), tf.mul(sizes, dice.size)));
    const mean = (values: tf.Tensor) => tf.div(values, Math.max(count, 1));
    return {
      value: tf.tidy(() =>
        tf.sub(mean(tf.sum(tf.mul(crossEntropyPerVoxel(logits, truth), mask))), tf.mean(dice)),
      ),
      gradient: tf.reshape(
        tf.add(mean(tf.sub(p, truth)), tf.mul(slope, tf.mul(p, tf.sub(1, p)))),
        output.shape,
      ),
    };
  });
}
