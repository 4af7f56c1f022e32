import * as tf from '@tensorflow/tfjs-core';
import { checkOptions } from '@tomokit/volume/internal';
import { type Formula, evaluateFormula } from './kernels/formula.js';
import { checkNumbers } from './settings.js';
import { channelsOf, checkShape, checkTensor } from './shapes.js';
import { untaped, withGradient } from './tape.js';

/** The learned values and the settings of `batchNorm` and `groupNorm`. */
export interface NormOptions {
  /** One value for each channel. */
  readonly scale: tf.Tensor;
  readonly offset: tf.Tensor;
  /** Added to the variance. */
  readonly epsilon: number;
  readonly relu?: boolean;
}

const deviations: Formula = ({ sub, mul }, x, mean) => {
  const deviation = sub(x, mean);
  return [deviation, mul(deviation, deviation)];
};

// Each of these stands for several operations on one value a channel, which a GPU would launch one by one.
const statistics: Formula = ({ add, div }, roughMean, total, squares, rows) => [
  // The deviations sum to what rounding took from the first mean.
  add(roughMean, div(total, rows)),
  div(squares, rows),
];
const gainOf: Formula = ({ add, constant, div, mul, sqrt }, variance, epsilon, scale) => {
  const inverse = div(constant(1), sqrt(add(variance, epsilon)));
  return [inverse, mul(scale, inverse)];
};
const gradientShares: Formula = ({ div, mul }, total, moment, gain, inverse, rows) => [
  div(mul(total, gain), rows),
  mul(div(mul(moment, gain), rows), mul(inverse, inverse)),
  mul(moment, inverse),
];

function formulas(relu: boolean): Record<'output' | 'sums' | 'inputGradient', Formula> {
  const affine: Formula = ({ add, sub, mul }, x, mean, gain, offset) => [
    add(mul(sub(x, mean), gain), offset),
  ];
  // Recomputing ReLU's input is cheaper than reading its saved output.
  const throughRelu: Formula = (math, dy, ...forward) => [
    relu ? math.gate(dy, affine(math, ...forward)[0]) : dy,
  ];
  return {
    output: (math, ...forward) => affine(math, ...forward).map((y) => (relu ? math.relu(y) : y)),
    sums(math, dy, x, mean, gain, offset) {
      const [g] = throughRelu(math, dy, x, mean, gain, offset);
      return [g, math.mul(g, math.sub(x, mean))];
    },
    inputGradient(math, dy, x, mean, gain, offset, viaMean, viaVariance) {
      const { sub, mul } = math;
      const [g] = throughRelu(math, dy, x, mean, gain, offset);
      return [sub(sub(mul(g, gain), viaMean), mul(sub(x, mean), viaVariance))];
    },
  };
}
const [plain, rectified] = [formulas(false), formulas(true)];

/** What `batchNorm` gives. You dispose all three. */
export interface Normalised<T extends tf.Tensor> {
  readonly output: T;
  /** The statistics that were used; the variance is the biased one. No gradient flows through these two. */
  readonly mean: tf.Tensor1D;
  readonly variance: tf.Tensor1D;
}

function normalise<T extends tf.Tensor>(x: T, over: 'batch' | 'sample', options: NormOptions): Normalised<T> {
  checkTensor('the input', x);
  checkOptions(options, '{ scale, offset, epsilon }');
  const { scale, offset, epsilon } = options;
  checkNumbers({ epsilon });
  const channels = channelsOf(x);
  checkShape('the scale', scale, [channels]);
  checkShape('the offset', offset, [channels]);
  const { output, sums, inputGradient } = options.relu ? rectified : plain;
  const sets = over === 'batch' ? 1 : x.shape[0];
  const rows = x.size / sets / channels;
  const view = (t: tf.Tensor): tf.Tensor => tf.reshape(t, [sets, rows, channels]);
  const pooled = (sum: tf.Tensor): tf.Tensor => (over === 'batch' ? sum : tf.mean(sum, 2, true));

  return tf.tidy(() => {
    const [mean, variance] = untaped(() => {
      const rough = tf.div(pooled(tf.sum(view(x), 1, true)), rows);
      const sums = evaluateFormula({ formula: deviations, operands: [view(x), rough], sumRows: true });
      return evaluateFormula({
        formula: statistics,
        operands: [rough, ...sums.map(pooled), tf.scalar(rows)],
      });
    });
    const normalised = withGradient('normalise', [x, scale, offset], () => {
      const spread = tf.broadcastTo(variance, [sets, 1, channels]);
      const [inverse, gain] = evaluateFormula({
        formula: gainOf,
        operands: [spread, tf.scalar(epsilon), scale],
      });
      const operands = [view(x), mean, gain, offset];
      return {
        value: tf.reshape(evaluateFormula({ formula: output, operands })[0], x.shape) as T,
        saved: [inverse, ...operands],
        backward(dy, [inverse, ...forward]) {
          const operands = [view(dy), ...forward];
          const gain = forward[2];
          const [total, moment] = evaluateFormula({ formula: sums, operands, sumRows: true });
          const [viaMean, viaVariance, ofScale] = evaluateFormula({
            formula: gradientShares,
            operands: [total, moment, gain, inverse, tf.scalar(rows)],
          });
          const dx = (): tf.Tensor =>
            evaluateFormula({
              formula: inputGradient,
              operands: [...operands, pooled(viaMean), pooled(viaVariance)],
            })[0];
          return [
            () => tf.reshape(dx(), x.shape),
            () => tf.sum(ofScale, [0, 1]),
            () => tf.sum(total, [0, 1]),
          ];
        },
      };
    });
    const flat = (t: tf.Tensor): tf.Tensor1D => untaped(() => tf.reshape<tf.Rank.R1>(t, [t.size]));
    return { output: normalised, mean: flat(mean), variance: flat(variance) };
  });
}

/** Training-mode batch normalisation: each channel (the last axis) by its statistics over all other axes. */
export function batchNorm<T extends tf.Tensor>(x: T, options: NormOptions): Normalised<T> {
  return normalise(x, 'batch', options);
}

/** Group normalisation with one group: each sample (the first axis) by its statistics over all other axes. */
export function groupNorm<T extends tf.Tensor>(x: T, options: NormOptions): T {
  return tf.tidy(() => normalise(x, 'sample', options).output);
}
