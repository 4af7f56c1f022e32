import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { checkOptions, wrongArgument } from '@tomokit/volume/internal';
import { type Formula, evaluateFormula } from './kernels/formula.js';
import { checkNumbers } from './settings.js';
import { checkShape, checkTensor } from './shapes.js';
import { untaped } from './tape.js';

/** A weight, with the running means of its gradient and of its gradient's square. */
export type AdamState = Readonly<Record<'weight' | 'mean' | 'square', tf.Tensor>>;

/** The step's number and AdamW's settings, none of which has a default. */
export interface AdamStepOptions {
  /** Counts from 1. */
  readonly step: number;
  readonly rate: number;
  readonly beta1: number;
  readonly beta2: number;
  readonly epsilon: number;
  /** Decoupled from the gradient, as in AdamW. */
  readonly weightDecay: number;
}

const update: Formula = ({ add, sub, mul, div, sqrt }, weight, gradient, oldMean, oldSquare, ...scalars) => {
  const [meanRate, squareRate, kept, stepSize, unbias, epsilon] = scalars;
  const mean = add(oldMean, mul(meanRate, sub(gradient, oldMean)));
  const square = add(oldSquare, mul(squareRate, sub(mul(gradient, gradient), oldSquare)));
  const change = div(mul(stepSize, mean), add(mul(sqrt(square), unbias), epsilon));
  return [sub(mul(kept, weight), change), mean, square];
};

/** Refuses settings that no step could take. */
export function checkAdamSettings({
  beta1,
  beta2,
  epsilon,
  weightDecay,
}: Omit<AdamStepOptions, 'step' | 'rate'>): void {
  checkNumbers({ epsilon, weightDecay });
  checkNumbers({ beta1, beta2 }, { most: 1 });
  if (beta1 === 1 || beta2 === 1) throw new TomokitError('bad-argument', 'beta1 and beta2 must be below 1');
}

/** One AdamW update, as PyTorch computes it. It returns new tensors and does not dispose the old ones. */
export function adamStep(
  state: AdamState & { readonly gradient: tf.Tensor },
  options: AdamStepOptions,
): AdamState {
  if (!state?.weight) throw wrongArgument(state, 'the state', '{ weight, gradient, mean, square }');
  checkOptions(options, '{ step, rate, beta1, beta2, epsilon, weightDecay }');
  const { weight, gradient, mean, square } = state;
  const { step, rate } = options;
  checkNumbers({ step }, { least: 1 });
  checkNumbers({ rate });
  checkAdamSettings(options);
  checkTensor('the weight', weight);
  for (const [name, tensor] of Object.entries({ gradient, mean, square }))
    checkShape(`the ${name}`, tensor, weight.shape);
  return untaped(() => adamUpdater(options)(state));
}

/** `adamStep` for any number of weights, without its checks. Call it in a `tf.tidy`. */
export function adamUpdater({
  step,
  rate,
  beta1,
  beta2,
  epsilon,
  weightDecay,
}: AdamStepOptions): (state: AdamState & { readonly gradient: tf.Tensor }) => AdamState {
  const [stepSize, unbias] = [rate / (1 - beta1 ** step), (1 - beta2 ** step) ** -0.5];
  const scalars = [1 - beta1, 1 - beta2, 1 - rate * weightDecay, stepSize, unbias, epsilon].map((value) =>
    tf.scalar(value),
  );
  return ({ weight, gradient, mean, square }) => {
    const next = evaluateFormula({ formula: update, operands: [weight, gradient, mean, square, ...scalars] });
    return { weight: next[0], mean: next[1], square: next[2] };
  };
}
