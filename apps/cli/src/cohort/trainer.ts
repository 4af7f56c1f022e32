import type { Case } from '@tomokit/datasets';
import type { ModelFile } from '@tomokit/model-file';
import type { ArrayCache, CheckpointStore } from '@tomokit/training';
import type { TaskOptions } from '@tomokit/volume';
import type { ZodType } from 'zod';
import type { StoredModel } from '../models.js';
import type { RecipeChoice } from './recipe.js';
import type { StepRecord } from './run-log.js';
import type { CaseHashes, CheckedCase, ReferenceReader } from './training-cases.js';

export interface TrainerChoice extends RecipeChoice {
  /** The path or name of a model to fine-tune. */
  readonly from?: string;
  readonly steps?: number;
  readonly epochs?: number;
}

interface TrainerOptions extends TaskOptions {
  /** The run's folder, for pictures. Without it, nothing is written. */
  readonly out?: string;
  readonly seed: number;
  /** Of each case, in their order. */
  readonly hashes: readonly CaseHashes[];
  readonly cache: ArrayCache;
  readonly checkpoints: CheckpointStore;
  readonly onStep: (record: StepRecord) => void;
}

/** Joins a data set's files to a pipeline's training. */
export interface Trainer extends ReferenceReader {
  /** The preset's settings, before any change. */
  readonly base: object;
  /** With every change made. */
  readonly recipe: object;
  readonly schema: ZodType;
  readonly from?: StoredModel;
  train(cases: readonly Case[], options: TrainerOptions): Promise<ModelFile>;
  /** A page of the first `count` things that the network sees. */
  preview(cases: readonly Case[], options: TaskOptions & { seed: number; count?: number }): Promise<string>;
  /** The length of a run on `cases`, given that of a run on a few of them. */
  countSteps(cases: readonly CheckedCase[], few: { cases: readonly CheckedCase[]; steps: number }): number;
}
