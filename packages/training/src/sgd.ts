import * as tf from '@tensorflow/tfjs-core';
import { checkNotDisposed } from '@tomokit/model-file/internal';
import { checkNumbers } from '@tomokit/ops3d/internal';
import { type AdamW, checkVariables } from './adamw.js';

/** The options of `createSgd`. The defaults are nnU-Net's. */
export interface SgdOptions {
  /** Default 0.99. */
  readonly momentum?: number;
  /** This share of each weight is added to its gradient. Default 3·10⁻⁵. */
  readonly weightDecay?: number;
  /** The gradients are first scaled down together to at most this norm. Default 12. */
  readonly clipNorm?: number;
}

/** PyTorch's SGD with Nesterov momentum. In its saved state, `mean` is the momentum and `square` is empty. */
export function createSgd(variables: readonly tf.Variable[], options: SgdOptions = {}): AdamW {
  const { momentum = 0.99, weightDecay = 3e-5, clipNorm = 12 } = options;
  checkVariables(variables);
  checkNumbers({ momentum, weightDecay, clipNorm });
  const means = variables.map(({ shape }) => tf.tidy(() => tf.variable(tf.zeros(shape), false)));
  const dispose = () => tf.dispose(means);
  let step = 0;
  return {
    update(gradients, rate) {
      checkNotDisposed(means, 'the optimiser');
      step++;
      const scale = tf.tidy(() => {
        const norm = tf.sqrt(tf.addN(gradients.map((gradient) => tf.sum(tf.square(gradient)))));
        return tf.minimum(tf.div(clipNorm, tf.add(norm, 1e-6)), 1);
      });
      variables.forEach((weight, i) =>
        tf.tidy(() => {
          const gradient = tf.add(tf.mul(gradients[i], scale), tf.mul(weight, weightDecay));
          means[i].assign(tf.add(tf.mul(means[i], momentum), gradient));
          weight.assign(tf.sub(weight, tf.mul(tf.add(tf.mul(means[i], momentum), gradient), rate)));
        }),
      );
      scale.dispose();
    },
    async getState() {
      const reads = means.map(async (mean) => ({
        mean: new Float32Array(await mean.data()),
        square: new Float32Array(0),
      }));
      return { step, moments: await Promise.all(reads) };
    },
    setState(state) {
      means.forEach((mean, i) => tf.tidy(() => mean.assign(tf.tensor(state.moments[i].mean, mean.shape))));
      step = state.step;
    },
    dispose,
    [Symbol.dispose]: dispose,
  };
}
