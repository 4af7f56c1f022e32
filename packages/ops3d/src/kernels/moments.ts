import * as tf from '@tensorflow/tfjs-core';
import { type ConvolveArgs, convolve } from './convolve.js';
import { type Formula, evaluateFormula } from './formula.js';
import { defineKernel } from './kernel.js';

const deviations: Formula = ({ sub, mul }, x, mean) => {
  const deviation = sub(x, mean);
  return [deviation, mul(deviation, deviation)];
};

// One formula, since a GPU would launch each of these small per-channel operations separately.
const statistics: Formula = ({ add, div, mul, relu, sub }, roughMean, total, squares, rows) => {
  const error = div(total, rows);
  return [add(roughMean, error), relu(sub(div(squares, rows), mul(error, error)))];
};

/** Values of [sets, 1, channels], each replaced by the mean of its group of channels. */
export function groupMeans(values: tf.Tensor, groups: number): tf.Tensor {
  const [sets, , channels] = values.shape as number[];
  if (groups === channels) return values;
  if (groups === 1) return tf.mean(values, 2, true);
  const grouped = tf.reshape(values, [sets, groups, -1]);
  return tf.reshape(tf.broadcastTo(tf.mean(grouped, 2, true), grouped.shape), values.shape);
}

/** Rows for a rough mean. Summing squared deviations from it avoids cancellation in the variance. */
const SAMPLED_ROWS = 4096;

/** The mean and the biased variance of each group of channels of [sets, rows, channels], in one pass. */
export function momentsOf(x: tf.Tensor, groups: number): tf.Tensor[] {
  const rows = x.shape[1]!;
  const sample = rows > 4 * SAMPLED_ROWS ? tf.slice(x, [0, rows >> 1, 0], [-1, SAMPLED_ROWS, -1]) : x;
  const rough = tf.div(groupMeans(tf.sum(sample, 1, true), groups), sample.shape[1]!);
  const sums = evaluateFormula({ formula: deviations, operands: [x, rough], sumRows: true });
  const operands = [rough, ...sums.map((sum) => groupMeans(sum, groups)), tf.scalar(rows)];
  return evaluateFormula({ formula: statistics, operands });
}

/** A convolution's output, then its mean and biased variance as [batch, 1, channels], for fusing. */
export const convolveWithMoments = defineKernel('Ops3dConvolveWithMoments', (args: ConvolveArgs) => {
  const y = convolve(args);
  const channels = y.shape[4]!;
  return [y, ...momentsOf(tf.reshape(y, [y.shape[0], -1, channels]), channels)];
});
