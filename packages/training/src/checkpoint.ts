import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import type { AdamWState, Optimiser } from './adamw.js';

/** All that a run needs to go on after `step`. Rates and random draws follow from the step's number. */
export interface Checkpoint {
  readonly step: number;
  /** The values of `variables`, and then of `statistics`. */
  readonly values: readonly Float32Array[];
  readonly optimiser: AdamWState;
  readonly extra?: unknown;
}

/** Where one run keeps its latest checkpoint. `openDiskCheckpoints` of `./node` gives one on disk. */
export interface CheckpointStore {
  /** Called once, before the first step. `undefined` starts afresh. */
  load(): Promise<Checkpoint | undefined>;
  /** Asked after each step. A cancelled run is saved whatever the answer. */
  isDue(step: number): boolean;
  save(checkpoint: Checkpoint): Promise<void>;
}

/** Further state that a checkpoint saves and restores, such as a sampler's. It must be plain JSON. */
export interface ExtraState {
  getState(): unknown;
  setState(state: unknown): void;
}

/** The state that training changes, and that a checkpoint saves. */
export interface TrainingState {
  /** The same list that the optimiser was made with. */
  readonly variables: readonly tf.Variable[];
  /** Variables that the forward pass changes, such as batch norm's running means. Checkpoints hold them too. */
  readonly statistics?: readonly tf.Variable[];
  readonly optimiser: Optimiser;
  readonly extra?: ExtraState;
}

export function checkStore(store: CheckpointStore | undefined): void {
  if (!store || typeof store.load === 'function') return;
  throw wrongArgument(store, 'checkpoints', 'a store', { path: 'open it with openDiskCheckpoints' });
}

function savedParts({ variables, statistics = [], optimiser }: TrainingState) {
  if (!optimiser.getState || !optimiser.setState) {
    throw new TomokitError('bad-argument', 'checkpoints need an optimiser with getState and setState');
  }
  return { variables: [...variables, ...statistics], optimiser: optimiser as Required<Optimiser> };
}

export async function takeCheckpoint(state: TrainingState, step: number): Promise<Checkpoint> {
  const { variables, optimiser } = savedParts(state);
  return {
    step,
    values: await Promise.all(variables.map(async (variable) => new Float32Array(await variable.data()))),
    optimiser: await optimiser.getState(),
    extra: state.extra?.getState(),
  };
}

/** Takes up the store's checkpoint, and gives its step: 0 if there is none. */
export async function resume(state: TrainingState, store: CheckpointStore, steps: number): Promise<number> {
  const { variables, optimiser } = savedParts(state);
  const checkpoint = await store.load();
  if (!checkpoint) return 0;
  const { step, values } = checkpoint;
  if (
    step > steps ||
    values.map(({ length }) => length).join() !== variables.map(({ size }) => size).join()
  ) {
    throw new TomokitError('bad-input', 'the checkpoint is of another network, or of a longer run');
  }
  optimiser.setState(checkpoint.optimiser);
  variables.forEach((variable, i) => tf.tidy(() => variable.assign(tf.tensor(values[i], variable.shape))));
  state.extra?.setState(checkpoint.extra);
  return step;
}
