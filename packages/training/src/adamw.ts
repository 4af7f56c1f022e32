/// <reference lib="esnext.disposable" preserve="true" />
import * as tf from '@tensorflow/tfjs-core';
import { checkNotDisposed } from '@tomokit/model-file/internal';
import { untaped } from '@tomokit/ops3d';
import { adamUpdater, checkAdamSettings, checkNumbers, checkShape } from '@tomokit/ops3d/internal';
import { TomokitError } from '@tomokit/volume';
import { checkList, checkOptions, wrongArgument } from '@tomokit/volume/internal';

/** What `train` needs of an optimiser. */
export interface Optimiser {
  /** Moves each variable by its gradient, given in the same order. The caller disposes the gradients. */
  update(gradients: readonly tf.Tensor[], rate: number): void;
  /** `getState` and `setState` are needed only for checkpoints. */
  getState?(): Promise<AdamWState>;
  setState?(state: AdamWState): void;
}

/** The options of `createAdamW`, with PyTorch's defaults: 0.9, 0.999, 1e-8 and 0.01. No decay gives Adam. */
export interface AdamWOptions {
  readonly beta1?: number;
  readonly beta2?: number;
  readonly epsilon?: number;
  readonly weightDecay?: number;
}

/** What an optimiser carries from step to step. */
export interface AdamWState {
  /** Updates made so far. */
  readonly step: number;
  /** For each variable, the running means of its gradient and of the gradient's square. */
  readonly moments: readonly { readonly mean: Float32Array; readonly square: Float32Array }[];
}

/** The optimiser that `createAdamW`, `createMuon` and `createSgd` give. */
export interface AdamW extends Optimiser, Disposable {
  getState(): Promise<AdamWState>;
  setState(state: AdamWState): void;
  /** Frees the moments. The variables stay the caller's. */
  dispose(): void;
}

export function checkVariables(variables: readonly tf.Variable[]): void {
  checkList(variables, 'the variables');
  const at = variables.findIndex((variable) => !(variable instanceof tf.Variable));
  if (at >= 0) throw wrongArgument(variables[at], `variable ${at + 1}`, 'made by tf.variable');
  checkNotDisposed(variables, 'a variable');
}

/** PyTorch's AdamW, over `variables`. */
export function createAdamW(variables: readonly tf.Variable[], options: AdamWOptions = {}): AdamW {
  checkOptions(options, '{ weightDecay: 0 }');
  const { beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8, weightDecay = 0.01 } = options;
  checkVariables(variables);
  checkAdamSettings({ beta1, beta2, epsilon, weightDecay });
  const zeros = ({ shape }: tf.Tensor) => tf.tidy(() => tf.variable(tf.zeros(shape), false));
  const slots = variables.map((weight) => ({ weight, mean: zeros(weight), square: zeros(weight) }));
  const moments = slots.flatMap(({ mean, square }) => [mean, square]);
  const dispose = () => tf.dispose(moments);
  let step = 0;

  function checkSizes(what: string, sizes: number[]): void {
    checkNotDisposed(moments, 'the optimiser');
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
      slots.forEach(({ weight }, i) => checkShape('the gradient', gradients[i], weight.shape));
      checkNumbers({ rate });
      const settings = { step: ++step, rate, beta1, beta2, epsilon, weightDecay };
      untaped(() => {
        const update = adamUpdater(settings);
        slots.forEach((slot, i) =>
          tf.tidy(() => {
            const next = update({ ...slot, gradient: gradients[i] });
            for (const part of ['weight', 'mean', 'square'] as const) slot[part].assign(next[part]);
          }),
        );
      });
    },
    async getState() {
      checkNotDisposed(moments, 'the optimiser');
      const read = async (moment: tf.Tensor) => new Float32Array(await moment.data());
      const reads = slots.map(async ({ mean, square }) => ({
        mean: await read(mean),
        square: await read(square),
      }));
      return { step, moments: await Promise.all(reads) };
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
    dispose,
    [Symbol.dispose]: dispose,
  };
}
