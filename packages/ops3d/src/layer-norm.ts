import * as tf from '@tensorflow/tfjs-core';
import { byActivation } from './kernels/activation.js';
import { type Formula, evaluateFormula } from './kernels/formula.js';
import { asRows, channelSums } from './kernels/product.js';
import { type NormOptions, affineOf } from './normalise.js';
import { channelsOf, checkTensor } from './shapes.js';
import { withGradient } from './tape.js';

const squaredDeviation: Formula = ({ mul, sub }, x, mean) => {
  const deviation = sub(x, mean);
  return [mul(deviation, deviation)];
};
const inverseRoot: Formula = ({ add, constant, div, sqrt }, variance, epsilon) => [
  div(constant(1), sqrt(add(variance, epsilon))),
];
const inputGradient: Formula = ({ mul, sub }, scaled, x, mean, inverse, viaMean, viaVariance) => [
  mul(sub(sub(scaled, viaMean), mul(mul(sub(x, mean), inverse), viaVariance)), inverse),
];
const standardAndAffine: Formula = ({ add, mul, sub }, x, mean, inverse, scale, offset) => {
  const standard = mul(sub(x, mean), inverse);
  return [standard, add(mul(standard, scale), offset)];
};

const formulasFor = byActivation(({ apply, gradient }) => {
  const shares: Formula = (math, dy, ...forward) => {
    const [standard, y] = standardAndAffine(math, ...forward);
    const g = gradient(math, dy, y);
    return [g, math.mul(g, standard)];
  };
  return {
    output: (math, ...forward) => [apply(math, standardAndAffine(math, ...forward)[1])],
    shares,
    scaledShares: (math, dy, x, mean, inverse, scale, offset) =>
      shares(math, dy, x, mean, inverse, scale, offset).map((share) => math.mul(share, scale)),
  };
});

/** Normalises each voxel or token by the statistics of its own channels, which are the last axis. */
export function layerNorm<T extends tf.Tensor>(x: T, options: NormOptions): T {
  checkTensor('the input', x);
  const average = (rows: tf.Tensor): tf.Tensor => channelSums(rows, 1 / channelsOf(x));
  const run = (formula: Formula, ...operands: tf.Tensor[]) => evaluateFormula({ formula, operands });
  return tf.tidy(() => {
    const [scale, offset] = affineOf(options, channelsOf(x));
    const { output, shares, scaledShares } = formulasFor(options);
    return withGradient('layerNorm', [x, scale, offset], () => {
      const rows = asRows(x);
      const mean = average(rows);
      const variance = tf.tidy(() => average(run(squaredDeviation, rows, mean)[0]));
      const saved = [rows, mean, ...run(inverseRoot, variance, tf.scalar(options.epsilon)), scale, offset];
      return {
        value: tf.reshape(run(output, ...saved)[0], x.shape) as T,
        saved,
        backward(dy, forward) {
          const operands = [asRows(dy), ...forward];
          const [ofOffset, ofScale] = evaluateFormula({ formula: shares, operands, sumRows: true });
          function dx(): tf.Tensor {
            const scaled = run(scaledShares, ...operands);
            return run(inputGradient, scaled[0], ...forward.slice(0, 3), ...scaled.map(average))[0];
          }
          return [
            () => tf.reshape(dx(), x.shape),
            () => tf.reshape(ofScale, [-1]),
            () => tf.reshape(ofOffset, [-1]),
          ];
        },
      };
    });
  });
}
