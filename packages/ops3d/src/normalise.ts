import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { checkOptions } from '@tomokit/volume/internal';
import { type ActivateOptions, checkActivation } from './activate.js';
import { type Activation, byActivation } from './kernels/activation.js';
import { type Formula, evaluateFormula } from './kernels/formula.js';
import { groupSums, momentsOf } from './kernels/moments.js';
import { checkNumbers } from './settings.js';
import { channelsOf, checkShape, checkTensor } from './shapes.js';
import { untaped, withGradient } from './tape.js';

/** A normalisation layer's learned scale and offset, and its epsilon. */
export interface Norm {
  /** One value for each channel. Default 1. */
  readonly scale?: tf.Tensor;
  /** Default 0. */
  readonly offset?: tf.Tensor;
  /** Added to the variance. */
  readonly epsilon: number;
}

/** A normalisation, and the activation after it. */
export interface NormOptions extends Norm, Activation {}

/** Validates a normalisation's options, and returns its scale and offset with the defaults filled in. */
export function affineOf(options: NormOptions, channels: number, groups = 1): tf.Tensor[] {
  checkOptions(options, '{ scale, offset, epsilon }');
  checkNumbers({ epsilon: options.epsilon });
  checkNumbers({ groups }, { least: 1, whole: true });
  checkActivation(options);
  if (channels % groups)
    throw new TomokitError('bad-argument', `${channels} channels do not divide into ${groups} groups`);
  const { scale = tf.ones([channels]), offset = tf.zeros([channels]) } = options;
  checkShape('the scale', scale, [channels]);
  checkShape('the offset', offset, [channels]);
  return [scale, offset];
}

// Formulas, since a GPU would launch each of these small per-channel operations separately.
const gainOf: Formula = ({ add, constant, div, mul, sqrt }, variance, epsilon, scale) => {
  const inverse = div(constant(1), sqrt(add(variance, epsilon)));
  return [inverse, mul(scale, inverse)];
};
const gradientShares: Formula = ({ div, mul }, total, moment, gain, inverse, count) => [
  div(mul(total, gain), count),
  mul(div(mul(moment, gain), count), mul(inverse, inverse)),
  mul(moment, inverse),
];

function gains(variance: tf.Tensor, epsilon: number, scale: tf.Tensor): tf.Tensor[] {
  // The inverse may keep the variance's shape, since it is only ever broadcast.
  return evaluateFormula({ formula: gainOf, operands: [variance, tf.scalar(epsilon), scale] });
}

const affine: Formula = ({ add, sub, mul }, x, mean, gain, offset) => [add(mul(sub(x, mean), gain), offset)];

const formulasFor = byActivation(({ apply, gradient }) => {
  // Recomputing the activation's input is cheaper than reading its saved output.
  const through: Formula = (math, dy, ...forward) => [gradient(math, dy, affine(math, ...forward)[0])];
  return {
    output(math, x, mean, gain, offset, residual) {
      const [y] = affine(math, x, mean, gain, offset);
      return [apply(math, residual === undefined ? y : math.add(y, residual))];
    },
    sums(math, dy, x, mean, gain, offset) {
      const [g] = through(math, dy, x, mean, gain, offset);
      return [g, math.mul(g, math.sub(x, mean))];
    },
    inputGradient(math, dy, x, mean, gain, offset, viaMean, viaVariance) {
      const { sub, mul } = math;
      const [g] = through(math, dy, x, mean, gain, offset);
      return [sub(sub(mul(g, gain), viaMean), mul(sub(x, mean), viaVariance))];
    },
  };
});

/** Normalises `x` by the given mean and variance, with no gradient. `x` may be overwritten. */
export function normaliseOver(
  [x, mean, variance]: readonly tf.Tensor[],
  options: Norm & ActivateOptions,
): tf.Tensor {
  const [scale, offset] = affineOf(options, channelsOf(x));
  const view = (t: tf.Tensor): tf.Tensor => tf.reshape(t, mean.shape.with(1, -1));
  const operands = [view(x), mean, gains(variance, options.epsilon, scale)[1], offset];
  if (options.residual) operands.push(view(options.residual));
  const [y] = evaluateFormula({ formula: formulasFor(options).output, operands, overwrite: true });
  return tf.reshape(y, x.shape);
}

/** What `batchNorm` gives. You dispose all three. */
export interface Normalised<T extends tf.Tensor> {
  readonly output: T;
  /** The statistics that were used; the variance is the biased one. No gradient flows through these two. */
  readonly mean: tf.Tensor1D;
  readonly variance: tf.Tensor1D;
}

function normalise<T extends tf.Tensor>(
  x: T,
  options: NormOptions,
  over: 'batch' | 'sample',
  groupCount?: number,
): Normalised<T> {
  checkTensor('the input', x);
  const channels = channelsOf(x);
  const groups = groupCount ?? channels;
  const sets = over === 'batch' ? 1 : x.shape[0];
  const rows = x.size / sets / channels;
  const view = (t: tf.Tensor): tf.Tensor => tf.reshape(t, [sets, rows, channels]);

  return tf.tidy(() => {
    const [scale, offset] = affineOf(options, channels, groups);
    const { output, sums, inputGradient } = formulasFor(options);
    const [mean, variance] = untaped(() => momentsOf(view(x), groups));
    const normalised = withGradient('normalise', [x, scale, offset], () => {
      const [inverse, gain] = gains(variance, options.epsilon, scale);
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
            operands: [total, moment, gain, inverse, tf.scalar((rows * channels) / groups)],
          });
          const dx = (): tf.Tensor =>
            evaluateFormula({
              formula: inputGradient,
              operands: [...operands, ...groupSums([viaMean, viaVariance], groups)],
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
  return normalise(x, options, 'batch');
}

/** Instance normalisation: each channel (the last axis) of each sample (the first) by its own statistics. */
export function instanceNorm<T extends tf.Tensor>(x: T, options: NormOptions): T {
  return tf.tidy(() => normalise(x, options, 'sample').output);
}

/** Group normalisation, over `groups` groups of adjacent channels in each sample. Default: one group. */
export function groupNorm<T extends tf.Tensor>(x: T, options: NormOptions & { readonly groups?: number }): T {
  return tf.tidy(() => normalise(x, options, 'sample', options?.groups ?? 1).output);
}
