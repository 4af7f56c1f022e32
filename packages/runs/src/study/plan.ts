import { join } from 'node:path';
import { type DatasetOptions, readDataset } from '@tomokit/datasets/node';
import type { Fold } from '@tomokit/experiments';
import { type Study, openStudy } from '@tomokit/experiments/node';
import { readStudyRecord } from '@tomokit/experiments/node/internal';
import { trainingScansOf } from '@tomokit/model-file';
import { aboutFile } from '@tomokit/volume/internal';
import type { JobOptions } from '../jobs.js';
import { type BackendOptions, type Listeners, progressOf } from '../listeners.js';
import { readModel } from '../models.js';
import { type TaskName, tasks } from '../tasks/index.js';
import { keptChanges, keptPreset, presetKey } from '../training/kept-preset.js';
import type { RecipeOrigin } from '../training/recipe.js';
import { type TrainerChoice, createTrainer } from '../training/trainer.js';

/** What `crossValidate` and `ablate` share. */
export interface StudyOptions
  extends
    Omit<TrainerChoice, 'changes'>,
    Omit<DatasetOptions, keyof Listeners>,
    JobOptions,
    BackendOptions,
    Listeners {
  /** The study's folder. */
  readonly out: string;
  /** Default: 5 for `crossValidate`; for `ablate`, one held-out split. */
  readonly folds?: number;
  /** A column of the manifest whose cases stay together, as a patient's do. */
  readonly by?: string;
  /** A `split.json`, nnU-Net's `splits_final.json`, or a table of splits. */
  readonly splitFile?: string;
  /** Of the split and the training. Default 0. */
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
}

export const studyJobsIn = (out: string): string => join(out, 'tasks');

/**
 * The variants as they began, their recipes and presets as a study stores them, and the `bases` of those whose
 * preset has changed.
 */
async function chooseRecipes({ task, variants: asked, options: { out, steps, epochs } }: StudyRequest) {
  const earlier = await readStudyRecord(out);
  const [recipes, presets, bases]: Record<string, object>[] = [{}, {}, {}];
  const stored = (earlier?.recipes ?? {}) as Partial<Record<string, object>>;
  const variants = asked.map((variant) => {
    const [{ changes }, recipe] = [variant.choice, stored[variant.name]];
    if (!changes || !recipe) return variant;
    return { ...variant, choice: { ...variant.choice, changes: keptChanges(changes, recipe) } };
  });
  for (const variant of variants) {
    const [name, choice] = [variant.name || 'recipe', { ...variant.choice, steps, epochs }];
    const base = await keptPreset(task, choice, earlier);
    const trainer = await createTrainer(task, { ...choice, base });
    recipes[name] = trainer.recipe;
    presets[presetKey(choice)] = trainer.base;
    if (base) bases[variant.name] = base;
  }
  return { variants, recipes, presets, bases };
}

/** Begins the study, or checks that the one in the folder is the same. Every job and the gathering do so too. */
export async function planStudy(request: StudyRequest): Promise<Plan> {
  const { command, task, dataset, seeds, options } = request;
  const { out, by, seed = 0, splitFile, steps, epochs } = options;
  const from = options.from === undefined ? undefined : await readModel(options.from, task, options);
  const { variants, recipes, presets, bases } = await chooseRecipes(request);
  const { cases, findings } = await readDataset(dataset, options);
  const design = {
    ...{ out, by, seed, splitFile, recipes, presets, ...progressOf(options) },
    column: tasks[task].column,
    folds: options.folds ?? (command === 'crossval' ? ('default' as const) : undefined),
    trainingScans: from && trainingScansOf(from),
    settings: { command, task, steps, epochs, from: from?.sha256 },
  };
  const study = await aboutFile(dataset, () => openStudy(cases, design));

  function armOf(variant: Variant, seed: number): Arm {
    const own = variant.name && `${variant.name}-seed${seed}`;
    const runs = study.folds.map((fold, i) => {
      const place = study.folds.length > 1 ? `fold${i + 1}` : '';
      return {
        name: [own, place].filter(Boolean).join('-') || 'run',
        fold,
        folder: join(out, own, place || 'run'),
      };
    });
    return {
      variant,
      seed,
      base: bases[variant.name],
      recipe: recipes[variant.name || 'recipe'],
      runs,
      predictions: join(out, own, 'predictions'),
    };
  }
  const arms = variants.flatMap((variant) => seeds.map((seed) => armOf(variant, seed)));
  return { ...request, ...study, variants, findings: [...findings, ...study.findings], arms };
}

export const casesNamed = ({ cases }: Pick<Plan, 'cases'>, names: readonly string[]): Plan['cases'] =>
  cases.filter(({ name }) => names.includes(name));

/** The cases that are scored: in cross-validation, all. */
export const testCases = (plan: Plan): Plan['cases'] =>
  casesNamed(
    plan,
    plan.folds.flatMap(({ test }) => test),
  );
