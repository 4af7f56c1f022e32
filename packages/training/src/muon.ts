// Muon: K. Jordan et al., 2024, with the step size of J. Liu et al., arXiv:2502.16982.
import * as tf from '@tensorflow/tfjs-core';
import { checkNotDisposed } from '@tomokit/model-file/internal';
import { linear } from '@tomokit/ops3d';
import { type AdamW, type AdamWOptions, checkVariables, createAdamW } from './adamw.js';

const momentum = 0.9;
/** Of the odd polynomial that drives every singular value towards 1. */
const [first, third, fifth] = [3.4445, -4.775, 2.0315];
const iterations = 5;
/** The root mean square of an update, over the rate: about AdamW's, so that both take one rate. */
const updateSize = 0.2;

/** A tall matrix with its singular values near 1. The iteration runs on its small Gram matrix. */
function orthogonalise(matrix: tf.Tensor2D): tf.Tensor2D {
  const identity = tf.eye(matrix.shape[1]);
  const squares = tf.matMul<tf.Tensor2D>(matrix, matrix, true);
  const total = tf.add(tf.sum(tf.mul(squares, identity)), 1e-30);
  const diagonal = tf.mul(identity, first);
  const [slope, intercept] = [tf.mul(identity, fifth), tf.mul(identity, third)];
  let gram = tf.div(squares, total);
  let factor = tf.div(identity, tf.sqrt(total));
  for (let i = 1; i <= iterations; i++) {
    const polynomial = linear(gram, linear(gram, slope, { residual: intercept }), { residual: diagonal });
    factor = linear(factor, polynomial);
    if (i < iterations) gram = linear(linear(polynomial, gram), polynomial);
  }
  return linear(matrix, factor);
}

/**
 * Moves the filters of 3D convolutions along their orthogonalised Nesterov momentum, and all other variables as
 * AdamW does. A short run learns far more from it. In its state, a filter has a mean and a square of zeros.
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
  function dispose(): void {
    adam.dispose();
    tf.dispose([...means.values()]);
  }
  return {
    update(gradients, rate) {
      checkNotDisposed([...means.values()], 'the optimiser');
      adam.update(others(gradients), rate);
      for (const [i, mean] of means)
        tf.tidy(() => {
          const weight = variables[i];
          mean.assign(tf.add(tf.mul(mean, momentum), gradients[i]));
          const ahead = tf.add(tf.mul(mean, momentum), gradients[i]);
          const step = orthogonalise(tf.reshape(ahead, [-1, weight.shape[4]!]));
          const size = rate * updateSize * Math.sqrt(Math.max(...step.shape));
          const kept = tf.mul(weight, 1 - rate * weightDecay);
          weight.assign(tf.sub(kept, tf.mul(tf.reshape(step, weight.shape), size)));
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
