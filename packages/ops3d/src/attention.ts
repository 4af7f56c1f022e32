// What a transformer needs besides `linear` and `layerNorm`.
import * as tf from '@tensorflow/tfjs-core';
import { attention, attentionGradient } from './kernels/attention.js';
import { type Formula, evaluateFormula } from './kernels/formula.js';
import { asRows, channelSums } from './kernels/product.js';
import { checkFusedOptions, checkShape, checkTensor } from './shapes.js';
import { withGradient } from './tape.js';

const run = (formula: Formula, ...operands: tf.Tensor[]): tf.Tensor =>
  evaluateFormula({ formula, operands })[0];

/** The normal tail probability beyond |x|, and exp(−x²/2). Abramowitz and Stegun 7.1.26, good to 10⁻⁷. */
const tailAndBell: Formula = ({ abs, add, constant, div, exp, mul }, x) => {
  const t = div(constant(1), add(constant(1), mul(abs(x), constant(0.3275911 * Math.SQRT1_2))));
  const series = [1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592].reduce(
    (sum, coefficient) => mul(add(sum, constant(coefficient / 2)), t),
    constant(0),
  );
  const bell = exp(mul(mul(x, x), constant(-0.5)));
  return [mul(series, bell), bell];
};
const geluOutput: Formula = (math, x) => [
  math.sub(math.relu(x), math.mul(math.abs(x), tailAndBell(math, x)[0])),
];
const geluGradient: Formula = (math, dy, x) => {
  const { add, constant, gate, mul, sub } = math;
  const [tail, bell] = tailAndBell(math, x);
  const below = add(tail, gate(sub(constant(1), add(tail, tail)), x));
  return [mul(dy, add(below, mul(mul(x, bell), constant(1 / Math.sqrt(2 * Math.PI)))))];
};

/** The Gaussian error linear unit, in the form with the error function, which is PyTorch's default. */
export function gelu<T extends tf.Tensor>(x: T): T {
  checkTensor("gelu's input", x);
  return withGradient('gelu', [x], () => ({
    value: run(geluOutput, x) as T,
    saved: [x],
    backward: (dy, [x]) => [() => run(geluGradient, dy, x)],
  }));
}

const power: Formula = ({ exp, sub }, x, largest) => [exp(sub(x, largest))];
const quotient: Formula = ({ div }, x, total) => [div(x, total)];
const softmaxGradient: Formula = ({ mul, sub }, weighted, y, total) => [sub(weighted, mul(y, total))];

/** The softmax over the last axis. */
export function softmax<T extends tf.Tensor>(x: T): T {
  checkTensor("softmax's input", x);
  return withGradient('softmax', [x], () => {
    const powers = run(power, asRows(x), tf.max(asRows(x), 1, true));
    const [y] = evaluateFormula({
      formula: quotient,
      operands: [powers, channelSums(powers)],
      overwrite: true,
    });
    return {
      value: tf.reshape(y, x.shape) as T,
      saved: [y],
      backward(dy, [y]) {
        const weighted = tf.mul(asRows(dy), y);
        return [() => tf.reshape(run(softmaxGradient, weighted, y, channelSums(weighted)), x.shape)];
      },
    };
  });
}

/** Which operands of `batchedProduct` have their last two axes swapped. */
export interface BatchedProductOptions {
  readonly transposeA?: boolean;
  readonly transposeB?: boolean;
}

/** Batched matrix product: [..., rows, depth] times [..., depth, columns], with equal batch axes. */
export function batchedProduct(a: tf.Tensor, b: tf.Tensor, options: BatchedProductOptions = {}): tf.Tensor {
  checkTensor("batchedProduct's first operand", a);
  checkFusedOptions(options);
  const { transposeA = false, transposeB = false } = options;
  const batch = a.shape.slice(0, -2);
  checkShape("batchedProduct's first operand", a, [...batch, 'rows', 'depth']);
  const sides = [a.shape.at(transposeA ? -2 : -1)!, 'columns'];
  checkShape("batchedProduct's second operand", b, [...batch, ...(transposeB ? sides.reverse() : sides)]);
  return withGradient('batchedProduct', [a, b], () => ({
    value: tf.matMul(a, b, transposeA, transposeB),
    saved: [a, b],
    backward: (dy, [a, b]) => [
      () => (transposeA ? tf.matMul(b, dy, transposeB, true) : tf.matMul(dy, b, false, !transposeB)),
      () => (transposeB ? tf.matMul(dy, a, true, transposeA) : tf.matMul(a, dy, !transposeA, false)),
    ],
  }));
}

/**
 * Scaled dot-product attention within each window, from queries, keys and values of
 * [windows, tokens, 3, heads, depth] to [windows, tokens, heads, depth]. `bias`, of [heads, keys, queries],
 * is added to the scores. `groups`, integer labels of [windows, tokens], is a mask: the score of two tokens
 * with different labels is lowered by 100. The gradient recomputes the scores, so none is stored.
 */
export function selfAttention(qkv: tf.Tensor, bias: tf.Tensor, groups?: tf.Tensor): tf.Tensor {
  checkShape("selfAttention's input", qkv, ['windows', 'tokens', 3, 'heads', 'depth']);
  const [windows, tokens, , heads] = qkv.shape as number[];
  checkShape("selfAttention's bias", bias, [heads, tokens, tokens]);
  if (groups) checkShape("selfAttention's groups", groups, [windows, tokens]);
  return withGradient('selfAttention', [qkv, bias, groups], () => {
    const value = attention({ qkv, bias, groups });
    return {
      value,
      saved: [qkv, bias, value, ...(groups ? [groups] : [])],
      backward(dy, [qkv, bias, y, groups]) {
        const gradients = attentionGradient({ qkv, bias, groups, y, dy });
        return [() => gradients[0], () => gradients[1], () => tf.zerosLike(groups)];
      },
    };
  });
}
