import * as tf from '@tensorflow/tfjs-core';
import { adamStep } from '@tomokit/ops3d';
import { TomokitError } from '@tomokit/volume';

export interface Optimiser {
  /** Moves each variable by its gradient, given in the same order. The caller disposes the gradients. */
  update(gradients: readonly tf.Tensor[], rate: number): void;
  /** Checkpoints need these two. */
  getState?(): Promise<AdamWState>;
  setState?(state: AdamWState): void;
}

/** The defaults are PyTorch's: 0.9, 0.999, 1e-8 and 0.01. With no weight decay, this is Adam. */
export interface AdamWOptions {
  readonly beta1?: number;
  readonly beta2?: number;
  readonly epsilon?: number;
  readonly weightDecay?: number;
}

export interface AdamWState {
  /** Updates made so far. */
  readonly step: number;
  /** For each variable, the running means of its gradient and of the gradient's square. */
  readonly moments: readonly { readonly mean: Float32Array; readonly square: Float32Array }[];
}

export interface AdamW extends Optimiser {
  getState(): Promise<AdamWState>;
  setState(state: AdamWState): void;
  /** Frees the moments. The variables stay the caller's. */
  dispose(): void;
}

/** PyTorch's AdamW, over `variables`. */
export function createAdamW(variables: readonly tf.Variable[], options: AdamWOptions = {}): AdamW {
  const { beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8, weightDecay = 0.01 } = options;
  const zeros = ({ shape }: tf.Tensor) => tf.tidy(() => tf.variable(tf.zeros(shape), false));
  const slots = variables.map((weight) => ({ weight, mean: zeros(weight), square: zeros(weight) }));
  let step = 0;

  function checkSizes(what: string, sizes: number[]): void {
    if (
      tf.util.arraysEqual(
        sizes,
        variables.map(({ size }) => size),
      )
    )
      return;
    throw new TomokitError(
      'bad-argument',
      `the ${what} do not match the optimiser's variables in order and size`,
    );
  }

  return {
    update(gradients, rate) {
      checkSizes(
        'gradients',
        gradients.map(({ size }) => size),
      );
      const settings = { step: ++step, rate, beta1, beta2, epsilon, weightDecay };
      slots.forEach((slot, i) =>
        tf.tidy(() => {
          const next = adamStep({ ...slot, gradient: gradients[i] }, settings);
          for (const part of ['weight', 'mean', 'square'] as const) slot[part].assign(next[part]);
        }),
      );
    },
    async getState() {
      const read = async (moment: tf.Tensor) => new Float32Array(await moment.data());
      const moments = slots.map(async ({ mean, square }) => ({
        mean: await read(mean),
        square: await read(square),
      }));
      return { step, moments: await Promise.all(moments) };
    },
    setState(state) {
      for (const part of ['mean', 'square'] as const) {
        checkSizes(
          'moments',
          state.moments.map((moments) => moments[part].length),
        );
      }
      slots.forEach(({ weight, mean, square }, i) =>
        tf.tidy(() => {
          mean.assign(tf.tensor(state.moments[i].mean, weight.shape));
          square.assign(tf.tensor(state.moments[i].square, weight.shape));
        }),
      );
      step = state.step;
    },
    dispose: () => tf.dispose(slots.map(({ mean, square }) => [mean, square])),
  };
}
