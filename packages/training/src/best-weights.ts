import * as tf from '@tensorflow/tfjs-core';
import type { ModelFile, Weights } from '@tomokit/model-file';
import type { ExtraState } from './checkpoint.js';
import type { ValidationScores } from './validation.js';

/** The `validation` of a model's card. */
export interface ValidationCard {
  /** Which of its run's weights the model has, and the step after which they were scored. */
  readonly weights: 'best' | 'last';
  readonly step: number;
  readonly cases: number;
  readonly scores: ValidationScores;
}

export const validationOf = (model?: ModelFile): ValidationCard | undefined =>
  (model?.metadata.card as { validation?: ValidationCard } | undefined)?.validation;

type Variables = Readonly<Record<string, tf.Variable>>;
type Round = Pick<ValidationCard, 'step' | 'scores'>;

export function assignWeights(variables: Variables, weights: Weights): void {
  for (const [name, variable] of Object.entries(variables))
    tf.tidy(() => variable.assign(tf.tensor(weights[name].data, variable.shape)));
}

/** A copy of a network's weights when they scored highest. It is variables and JSON, so checkpoints hold it. */
export class BestWeights {
  readonly copies: Variables;
  rounds: { best?: Round; last?: Round } = {};
  readonly #live: Variables;

  /** `earlier` is the best model of the run that this one extends. */
  constructor(live: Variables, earlier?: ModelFile) {
    this.#live = live;
    this.copies = Object.fromEntries(
      Object.entries(live).map(([name, variable]) => [name, tf.variable(variable, false)]),
    );
    const card = validationOf(earlier);
    if (!card) return;
    this.rounds = { best: { step: card.step, scores: card.scores } };
    assignWeights(this.copies, earlier!.weights);
  }

  /** A tie goes to the later weights, which have learnt more. */
  offer(last: Round): void {
    const { best } = this.rounds;
    const isWorse = best && last.scores.score < best.scores.score;
    this.rounds = { best: isWorse ? best : last, last };
    if (!isWorse) for (const [name, copy] of Object.entries(this.copies)) copy.assign(this.#live[name]);
  }

  /** The extra state for a checkpoint: the best and last scores, together with `other`, a sampler's state. */
  beside(other?: ExtraState): ExtraState {
    return {
      getState: () => [this.rounds, other?.getState()],
      setState: (state) => {
        const [rounds, rest] = state as [BestWeights['rounds'], unknown];
        this.rounds = rounds;
        other?.setState(rest);
      },
    };
  }

  /** Copies the best weights back into the network. */
  restore(): void {
    for (const [name, copy] of Object.entries(this.copies)) this.#live[name].assign(copy);
  }

  dispose(): void {
    tf.dispose(this.copies);
  }
}
