import type * as tf from '@tensorflow/tfjs-core';
import type { ModelFile, ModelMetadata, Weights } from '@tomokit/model-file';
import { checkModel } from '@tomokit/model-file/internal';
import type { OnnxExport } from '@tomokit/model-file/onnx';
import { type Grid, type Random, type TaskOptions, TomokitError } from '@tomokit/volume';
import type { ZodType } from 'zod';
import type { ArrayCache } from './cache.js';
import type { CohortOptions, TrainingCase } from './cases.js';
import type { ExtraState } from './checkpoint.js';
import type { FitConfig } from './fit-config.js';
import type { MemoryOptions } from './memory.js';
import type { LossResult, StepReport } from './train.js';
import type { ValidationScores, ValidationWork } from './validation.js';

/** How a kind of model predicts. A model that is trained elsewhere needs no more. */
export interface PredictingMethod<Predictor = unknown> {
  readonly name: string;
  /** Whether a model is of this kind. It checks nothing else. */
  owns(metadata: ModelMetadata): boolean;
  /** The name of each channel of the model's input, in order. */
  channels(model: ModelFile): readonly string[];
  /** Checks a model, and loads it onto the active backend. */
  open(model: ModelFile): Predictor;
  toOnnx(model: ModelFile): OnnxExport | Promise<OnnxExport>;
}

/** The types that a Method is made of. */
export interface MethodTypes {
  readonly config: { readonly training: FitConfig };
  /** What a case's `load` gives. Training keeps `prepared`, whose `findings` go to `onFinding`. */
  readonly content: object;
  readonly prepared: object;
  readonly batch: unknown;
  /** The scores on a step's training batch. */
  readonly scores: { readonly dice: number | null };
  readonly predictor: unknown;
}

/** How a kind of model sees a scan: its config, network, preparation, sampling and prediction. `fit` trains it. */
export interface Method<T extends MethodTypes> extends PredictingMethod<T['predictor']> {
  readonly schema: ZodType<T['config']>;
  /** Named configs. */
  readonly presets: Readonly<Record<string, T['config']>>;
  /** An untrained model. */
  init(config: T['config'], seed: number): ModelFile;
  /** The config and weights for fine-tuning the model `from`. Throws if the config does not suit it. */
  fineTune(from: ModelFile, config: T['config']): FineTuning<T>;
  /** Peak bytes of a step's tensors. `fit` adds the optimiser's, and refuses a step that would not fit. */
  bytesToLearn?(config: T['config']): number;
  /** Checks a case, and puts its large arrays in the cache. */
  prepare(content: T['content'], config: T['config'], options: PrepareOptions): Promise<T['prepared']>;
  /** Makes the sampler of training batches. Throws if there is nothing to learn from the cohort. */
  sample(cohort: readonly T['prepared'][], config: T['config'], options: CohortOptions): Sampler<T['batch']>;
  learn(start: ModelFile, run: Run<T>): Learner<T>;
  /** Without it, `fit` takes no validation cases. */
  readonly validator?: Validator<T>;
  /** Joins models of this kind into an ensemble. */
  join(models: readonly ModelFile[]): ModelFile;
}

/** How a Method's model is scored on whole scans. */
export interface Validator<T extends MethodTypes> {
  work(config: T['config'], scan: Grid): ValidationWork;
  score(
    predictor: T['predictor'],
    cases: Iterable<T['content']>,
    config: T['config'],
    options: Pick<TaskOptions, 'signal'> & MemoryOptions,
  ): Promise<ValidationScores>;
}

/** What a Method's `fineTune` gives. */
export interface FineTuning<T extends MethodTypes> {
  /** The config to train with, including the settings that must stay as the model has them. */
  readonly config: T['config'];
  readonly weights: Weights;
  /** The cases as that config needs them, such as with their labels renumbered. */
  adapt?(
    cases: readonly TrainingCase<T['content']>[],
    options: CohortOptions,
  ): Promise<readonly TrainingCase<T['content']>[]>;
}

/** What a Method's `prepare` is given. */
export interface PrepareOptions {
  /** A random generator for this case alone. */
  readonly random: Random;
  readonly cache: ArrayCache;
  readonly signal?: AbortSignal;
}

/** Draws a run's batches, as plain data. A batch depends only on the seed, the step's number and `extra`. */
export interface Sampler<Batch> {
  readonly stepsPerEpoch: number;
  /** Steps count from 1. */
  draw(step: number): Batch | Promise<Batch>;
  /** Says where a batch came from, given the name of each case. */
  describe(batch: Batch, names: readonly string[]): string;
  /** Whether a batch and its pass may be made before the update of the step before. */
  readonly prepareAhead: boolean;
  /** Updates where to sample from the network's outputs, as in hard-negative mining. Keep that in `extra`. */
  feedBack?(batch: Batch, outputs: StepReport['outputs']): void;
  readonly extra?: ExtraState;
}

/** A training run whose cases have been prepared: what a Method's `learn` is given. */
export interface Run<T extends MethodTypes> {
  readonly config: T['config'];
  readonly cohort: readonly T['prepared'][];
  readonly sampler: Sampler<T['batch']>;
  readonly steps: number;
  readonly from?: ModelFile;
  readonly signal?: AbortSignal;
}

/** The forward pass of a step. */
export interface Pass {
  /** Runs while gradients are recorded. */
  loss(): LossResult;
  /** Tensors that were made beforehand, for the training loop to free. */
  readonly held?: readonly (tf.Tensor | undefined)[];
}

/** A network in training. */
export interface Learner<T extends MethodTypes> {
  readonly network: {
    readonly variables: Readonly<Record<string, tf.Variable>>;
    readonly trainable: readonly tf.Variable[];
    readWeights(): Promise<Weights>;
  };
  passOver(batch: T['batch'], step: number): Pass;
  score(batch: T['batch'], outputs: StepReport['outputs']): T['scores'];
  /** The metadata of the network as it now is. */
  describe(): ModelMetadata | Promise<ModelMetadata>;
  dispose(): void;
}

/** The one of `methods` that owns a model. */
export function methodOf<Own extends PredictingMethod>(model: ModelFile, methods: readonly Own[]): Own {
  checkModel(model);
  const method = methods.find((one) => one.owns(model.metadata));
  if (method) return method;
  const names = methods.map(({ name }) => name).join(', ');
  throw new TomokitError(
    'bad-input',
    `this model is for the task "${model.metadata.task}", and its architecture is none of ${names}`,
  );
}
