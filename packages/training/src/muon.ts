// Muon: K. Jordan et al., 2024, with the step size of J. Liu et al., arXiv:2502.16982.
import * as tf from '@tensorflow/tfjs-core';
import { checkNotDisposed } from '@tomokit/model-file/internal';
import { type Formula, evaluateFormula, product, productWeightGradient } from '@tomokit/ops3d/kernels';
import { type AdamW, type AdamWOptions, checkVariables, createAdamW } from './adamw.js';

const momentum = 0.9;
/** The coefficients of the odd polynomial that drives every singular value towards 1. */
const [first, third, fifth] = [3.4445, -4.775, 2.0315];
const iterations = 5;
/** An update's root mean square over the learning rate: about AdamW's, so that both can share one rate. */
const updateSize = 0.2;

const nesterov: Formula = ({ add, constant, mul }, oldMean, gradient) => {
  const mean = add(mul(oldMean, constant(momentum)), gradient);
  return [mean, add(mul(mean, constant(momentum)), gradient)];
};
const polynomial: Formula = ({ add, constant, mul }, identity, gram, square) => [
  add(mul(identity, constant(first)), add(mul(gram, constant(third)), mul(square, constant(fifth)))),
];
const decayed: Formula = ({ mul, sub }, weight, step, kept, size) => [
  sub(mul(weight, kept), mul(step, size)),
];

const evaluate = (formula: Formula, ...operands: tf.Tensor[]) => evaluateFormula({ formula, operands });

/** Orthogonalises tall matrices of one width, by Newton-Schulz iteration on their stacked Gram matrices. */
function orthogonalise(matrices: readonly tf.Tensor[], identity: tf.Tensor): tf.Tensor[] {
  const squares = tf.stack(matrices.map((x) => productWeightGradient({ x, dy: x })));
  const total = tf.add(tf.sum(tf.mul(squares, identity), [1, 2], true), 1e-30);
  let [gram, factor] = [tf.div(squares, total), tf.div(identity, tf.sqrt(total))];
  for (let i = 1; i <= iterations; i++) {
    const [next] = evaluate(polynomial, identity, gram, tf.matMul(gram, gram));
    factor = tf.matMul(factor, next);
    if (i < iterations) gram = tf.matMul(tf.matMul(next, gram), next);
  }
  return tf.unstack(factor).map((weight, i) => product({ x: matrices[i], weight }));
}

/**
 * The Muon optimiser: updates 3D convolution filters along their orthogonalised Nesterov momentum, and all
 * other variables by AdamW. Short runs learn far more than with AdamW alone. In its saved state, a filter's
 * `mean` is its momentum, and its `square` is zeros.
 */
export function createMuon(
  variables: readonly tf.Variable[],
  { weightDecay = 0.01 }: Pick<AdamWOptions, 'weightDecay'> = {},
): AdamW {
  checkVariables(variables);
  const isFilter = (i: number): boolean => variables[i].rank === 5;
  const others = <T>(list: readonly T[]): T[] => list.filter((_, i) => !isFilter(i));
  const adam = createAdamW(others(variables), { weightDecay, beta2: 0.99 });
  const means = new Map(
    [...variables.keys()]
      .filter(isFilter)
      .map((i) => [i, tf.tidy(() => tf.variable(tf.zeros(variables[i].shape), false))]),
  );
  const widthOf = (i: number): number => variables[i].shape[4]!;
  const groups = [...new Set([...means.keys()].map(widthOf))].map((width) => ({
    places: [...means.keys()].filter((i) => widthOf(i) === width),
    identity: tf.keep(tf.eye(width)),
  }));
  function dispose(): void {
    adam.dispose();
    tf.dispose([...means.values(), ...groups.map(({ identity }) => identity)]);
  }
  return {
    update(gradients, rate) {
      checkNotDisposed([...means.values()], 'the optimiser');
      adam.update(others(gradients), rate);
      for (const { places, identity } of groups)
        tf.tidy(() => {
          const matrices = places.map((i) => {
            const [mean, ahead] = evaluate(nesterov, means.get(i)!, gradients[i]);
            means.get(i)!.assign(mean);
            return tf.reshape(ahead, [-1, widthOf(i)]);
          });
          const kept = tf.scalar(1 - rate * weightDecay);
          orthogonalise(matrices, identity).forEach((step, k) => {
            const weight = variables[places[k]];
            const size = tf.scalar(rate * updateSize * Math.sqrt(Math.max(...step.shape)));
            weight.assign(evaluate(decayed, weight, tf.reshape(step, weight.shape), kept, size)[0]);
          });
        });
    },
    async getState() {
      const state = await adam.getState();
      const moments = [...state.moments];
      for (const [i, mean] of means)
        moments.splice(i, 0, {
          mean: new Float32Array(await mean.data()),
          square: new Float32Array(mean.size),
        });
      return { step: state.step, moments };
    },
    setState({ step, moments }) {
      adam.setState({ step, moments: others(moments) });
      for (const [i, mean] of means) tf.tidy(() => mean.assign(tf.tensor(moments[i].mean, mean.shape)));
    },
    dispose,
    [Symbol.dispose]: dispose,
  };
}
