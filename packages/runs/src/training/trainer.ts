import type { Case } from '@tomokit/datasets';
import type { ModelFile } from '@tomokit/model-file';
import type { ArrayCache, CheckpointStore } from '@tomokit/training';
import type { Finding, TaskOptions } from '@tomokit/volume';
import type { ZodType } from 'zod';
import type { Listeners } from '../listeners.js';
import { type StoredModel, readModel } from '../models.js';
import { type TaskName, tasks } from '../tasks/index.js';
import type { CaseHashes, CheckedCase } from './cases.js';
import type { StepRecord } from './log.js';
import type { RecipeChoice, RecipeOrigin } from './recipe.js';

/** How a model is trained. */
export interface TrainerChoice extends RecipeChoice {
  /** The path or name of a model to fine-tune. */
  readonly from?: string;
  /** The length, in one of two units. Default: the preset's. */
  readonly steps?: number;
  readonly epochs?: number;
}

interface TrainerOptions extends Listeners {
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
export interface Trainer {
  /** The preset's settings, before any change. */
  readonly base: object;
  /** With every change made. */
  readonly recipe: object;
  readonly schema: ZodType;
  readonly from?: StoredModel;
  train(cases: readonly Case[], options: TrainerOptions): Promise<ModelFile>;
  /** A page of the first `count` things that the network sees. */
  preview(cases: readonly Case[], options: Listeners & { seed: number; count?: number }): Promise<string>;
  /** The length of a run on `cases`, given that of a run on a few of them. */
  countSteps(cases: readonly CheckedCase[], few: { cases: readonly CheckedCase[]; steps: number }): number;
}

/** How a task's models are made. */
export interface Training {
  /** Completes "no case has anything in the column…". */
  readonly howToMark: string;
  /** The cohort with whatever must be known across its cases, such as the names of their labels. */
  survey?(
    cases: readonly Case[],
    progress: TaskOptions,
  ): Promise<{ cases: readonly Case[]; findings: Finding[] }>;
  /** `content` is all that training takes from a case's reference. `targets` is 0 if it marks nothing. */
  readReference(
    entry: Case,
  ): Promise<{ content: (string | Uint8Array)[]; targets: number; findings: Finding[] }>;
  open(choice: TrainerChoice & RecipeOrigin, from?: StoredModel): Promise<Trainer>;
  init(preset: string, seed: number): ModelFile;
  /** One model that averages these. */
  join(models: readonly ModelFile[], threshold?: number): ModelFile;
}

export async function createTrainer(
  task: TaskName,
  choice: TrainerChoice & RecipeOrigin & Listeners,
): Promise<Trainer> {
  const from = choice.from === undefined ? undefined : await readModel(choice.from, task, choice);
  return (await tasks[task].training()).open(choice, from);
}
