import { join } from 'node:path';
import type { DatasetOptions } from '@tomokit/datasets/node';
import type { Fold } from '@tomokit/experiments';
import type { Study } from '@tomokit/experiments/node';
import type { JobOptions } from '../jobs.js';
import type { BackendOptions, Listeners } from '../listeners.js';
import type { TaskName } from '../tasks/names.js';
import type { RecipeOrigin } from '../training/recipe.js';
import type { TrainerChoice } from '../training/trainer.js';

/** The options that `crossValidate` and `ablate` share. */
export interface StudyOptions
  extends
    Omit<TrainerChoice, 'changes'>,
    Omit<DatasetOptions, keyof Listeners>,
    JobOptions,
    BackendOptions,
    Listeners {
  /** The study's folder. */
  readonly out: string;
  /** The number of folds. Default: 5 for `crossValidate`; for `ablate`, one held-out split. */
  readonly folds?: number;
  /** A manifest column, such as a site. Cases with the same value stay in the same fold. */
  readonly by?: string;
  /** A `split.json`, nnU-Net's `splits_final.json`, or a table of splits. */
  readonly splitFile?: string;
  /** The seed of the split and of training. Default 0. */
  readonly seed?: number;
}

/** One way to train. Cross-validation has a single one, with no name. */
export interface Variant {
  readonly name: string;
  readonly description: string;
  readonly choice: TrainerChoice & RecipeOrigin;
}

/** A training and the prediction of its held-out cases: one job. */
export interface Run {
  readonly name: string;
  readonly fold: Fold;
  readonly folder: string;
}

/** A variant with one seed. Its folds' predictions share a folder. */
export interface Arm {
  readonly variant: Variant;
  readonly seed: number;
  /** The preset's settings as the study began with them, if they have changed since. */
  readonly base?: object;
  readonly recipe: object;
  readonly runs: readonly Run[];
  readonly predictions: string;
}

export interface StudyRequest {
  readonly command: 'crossval' | 'ablate';
  readonly task: TaskName;
  readonly dataset: string;
  readonly variants: readonly Variant[];
  readonly seeds: readonly number[];
  readonly options: StudyOptions;
}

export interface Plan extends StudyRequest, Study {
  readonly arms: readonly Arm[];
  /** False for a study that began before runs had validation. */
  readonly validates: boolean;
}

export const studyJobsIn = (out: string): string => join(out, 'tasks');

export const casesNamed = ({ cases }: Pick<Plan, 'cases'>, names: readonly string[]): Plan['cases'] =>
  cases.filter(({ name }) => names.includes(name));

/** The cases that are scored: in cross-validation, all. */
export const testCases = (plan: Plan): Plan['cases'] =>
  casesNamed(
    plan,
    plan.folds.flatMap(({ test }) => test),
  );
