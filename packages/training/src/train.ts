import * as tf from '@tensorflow/tfjs-core';
import { valueAndGradients } from '@tomokit/ops3d';
import { type TaskOptions, TomokitError, reportProgress } from '@tomokit/volume';
import { awaitedLater, checkOptions, wrongArgument } from '@tomokit/volume/internal';
import { checkVariables } from './adamw.js';
import {
  type CheckpointStore,
  type TrainingState,
  checkStore,
  resume,
  takeCheckpoint,
} from './checkpoint.js';
import { registerGradients } from './gradients.js';
import type { RateSchedule } from './rates.js';

/** A loss, alone or with tensors whose values `onStep` wants, such as the logits. */
export type LossResult =
  tf.Tensor | { readonly loss: tf.Tensor; readonly outputs: Record<string, tf.Tensor> };

/** What `onStep` gets after each update. */
export interface StepReport<Batch = unknown> {
  /** From 1. */
  readonly step: number;
  readonly loss: number;
  readonly rate: number;
  /** Its tensors live until `onStep` has finished. */
  readonly batch: Batch;
  /** The values of the tensors that the loss function handed back. */
  readonly outputs: Record<string, Float32Array>;
}

/** The options of `train`. */
export interface TrainOptions<Batch> extends TaskOptions, TrainingState {
  readonly steps: number;
  /** How many of `steps` have already been run. Default 0. */
  readonly stepsDone?: number;
  readonly rate: RateSchedule;
  /** Gives the batch of a step, counted from 1. The loop disposes every tensor in it after the step. */
  readonly prepare: (step: number) => Batch | Promise<Batch>;
  /** Prepares the next batch while a GPU is busy. Not for batches that depend on the weights or `onStep`. */
  readonly prepareAhead?: boolean;
  /** The forward pass. Every tensor that it makes is disposed. */
  readonly loss: (batch: Batch) => LossResult;
  readonly onStep?: (report: StepReport<Batch>) => void | Promise<void>;
  /** Says where a batch came from, as in "cases a, b", for the error about a loss that is not finite. */
  readonly describeBatch?: (batch: Batch) => string;
  /** The run goes on from its checkpoint, and is saved there when one is due and when `signal` cancels it. */
  readonly checkpoints?: CheckpointStore;
}

/** `tf.dispose` would visit every element of a typed array. */
function disposeWithin(value: unknown, seen = new Set<unknown>()): void {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || seen.has(value)) return;
  seen.add(value);
  if (value instanceof tf.Tensor) value.dispose();
  else for (const part of Object.values(value)) disposeWithin(part, seen);
}

async function learnFrom<Batch>(
  batch: Batch,
  step: number,
  options: TrainOptions<Batch>,
  meanwhile: () => void,
): Promise<StepReport<Batch>> {
  const reads: [string, Promise<Float32Array>][] = [];
  const { value, gradients } = valueAndGradients(() => {
    const result = options.loss(batch);
    if (result instanceof tf.Tensor) return result;
    if (!result?.outputs) throw wrongArgument(result, 'what loss gives', 'a tensor or { loss, outputs }');
    // Reading starts now, since the backward pass frees these tensors.
    for (const [name, tensor] of Object.entries(result.outputs))
      reads.push([name, awaitedLater(tensor.data<'float32'>())]);
    return result.loss;
  }, [...options.variables]);
  try {
    const reading = value.data();
    meanwhile();
    const [loss] = await reading;
    if (!Number.isFinite(loss)) {
      const source = options.describeBatch ? `, on ${options.describeBatch(batch)}` : '';
      throw new TomokitError(
        'diverged',
        `the loss is ${loss} at step ${step}${source}: check the input, or lower the rate`,
      );
    }
    const rate = options.rate(step);
    options.optimiser.update(gradients, rate);
    const outputs: Record<string, Float32Array> = {};
    for (const [name, read] of reads) outputs[name] = await read;
    return { step, loss, rate, batch, outputs };
  } finally {
    tf.dispose([value, ...gradients]);
  }
}

/**
 * Runs `steps` updates, and yields to the event loop between them. A loss that is not finite stops it,
 * before that step's update, with the code `diverged`.
 */
export async function train<Batch>(options: TrainOptions<Batch>): Promise<void> {
  checkOptions(options, '{ variables, optimiser, steps, rate, prepare, loss }');
  const { steps, checkpoints, signal } = options;
  checkVariables(options.variables);
  for (const key of ['rate', 'prepare', 'loss'] as const) {
    const wanted = key === 'rate' ? 'a function of the step, such as constantRate(0.001)' : 'a function';
    if (typeof options[key] !== 'function') throw wrongArgument(options[key], key, wanted);
  }
  if (!options.optimiser?.update)
    throw wrongArgument(options.optimiser, 'optimiser', 'such as createAdamW gives');
  checkStore(checkpoints);
  if (!Number.isInteger(steps) || steps < 0) {
    throw new TomokitError('bad-argument', `steps must be a whole number from 0, not ${steps}`);
  }
  await registerGradients();
  const done = (checkpoints && (await resume(options, checkpoints, steps))) || (options.stepsDone ?? 0);
  await reportProgress(options, { stage: 'training', done, total: steps });
  let ahead: Promise<Batch> | undefined;
  const prepare = async (step: number) => options.prepare(step);
  try {
    for (let step = done + 1; step <= steps; step++) {
      const batch = await (ahead ?? prepare(step));
      ahead = undefined;
      try {
        const report = await learnFrom(batch, step, options, () => {
          if (options.prepareAhead && step < steps) ahead = awaitedLater(prepare(step + 1));
        });
        await options.onStep?.(report);
      } finally {
        disposeWithin(batch);
      }
      await reportProgress(
        { onProgress: options.onProgress },
        { stage: 'training', done: step, total: steps },
      );
      // The signal is checked after the save, so a run that is cancelled during one keeps this step.
      if (signal?.aborted || checkpoints?.isDue(step))
        await checkpoints?.save(await takeCheckpoint(options, step));
      signal?.throwIfAborted();
    }
  } finally {
    await ahead?.then(disposeWithin, () => undefined);
  }
}
