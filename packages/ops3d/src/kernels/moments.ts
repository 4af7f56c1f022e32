import * as tf from '@tensorflow/tfjs-core';
import { type ConvolveArgs, convolve } from './convolve.js';
import { type Formula, evaluateFormula } from './formula.js';
import { defineKernel } from './kernel.js';

const unchanged: Formula = (_, ...operands) => operands;

// Totals are divided inside the formulas: on so few values, a launch costs more than its arithmetic.
const deviations: Formula = ({ sub, mul }, x, sampleTotal, share) => {
  const deviation = sub(x, mul(sampleTotal, share));
  return [deviation, mul(deviation, deviation)];
};

const statistics: Formula = ({ add, div, mul, relu, sub }, sampleTotal, share, total, squares, count) => {
  const error = div(total, count);
  return [add(mul(sampleTotal, share), error), relu(sub(div(squares, count), mul(error, error)))];
};

/** Tensors of [sets, 1, channels], with each value replaced by the sum of its group of channels. They broadcast. */
export function groupSums(tensors: tf.Tensor[], groups: number): tf.Tensor[] {
  const [sets, , channels] = tensors[0].shape as number[];
  if (groups === channels) return tensors;
  const operands = tensors.map((values) => tf.reshape(values, [sets * groups, -1, 1]));
  const sums = evaluateFormula({ formula: unchanged, operands, sumRows: true });
  return groups === 1
    ? sums
    : sums.map((sum) => tf.reshape(tf.broadcastTo(sum, operands[0].shape), [sets, 1, channels]));
}

/** Rows for a rough mean. Summing squared deviations from it avoids cancellation in the variance. */
const SAMPLED_ROWS = 4096;

/** The mean and the biased variance of each group of channels of [sets, rows, channels], in one pass. */
export function momentsOf(x: tf.Tensor, groups: number): tf.Tensor[] {
  const rows = x.shape[1]!;
  const sample = rows > 4 * SAMPLED_ROWS ? tf.slice(x, [0, rows >> 1, 0], [-1, SAMPLED_ROWS, -1]) : x;
  const width = x.shape[2]! / groups;
  const rough = [...groupSums([tf.sum(sample, 1, true)], groups), tf.scalar(1 / (sample.shape[1]! * width))];
  const sums = evaluateFormula({ formula: deviations, operands: [x, ...rough], sumRows: true });
  const operands = [...rough, ...groupSums(sums, groups), tf.scalar(rows * width)];
  return evaluateFormula({ formula: statistics, operands });
}

/** A convolution's output, then its mean and biased variance as [batch, 1, channels], for fusing. */
export const convolveWithMoments = defineKernel('Ops3dConvolveWithMoments', (args: ConvolveArgs) => {
  const y = convolve(args);
  const channels = y.shape[4]!;
  return [y, ...momentsOf(tf.reshape(y, [y.shape[0], -1, channels]), channels)];
});
