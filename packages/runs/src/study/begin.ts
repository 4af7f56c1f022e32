import { join } from 'node:path';
import { readDataset } from '@tomokit/datasets/node';
import { openStudy } from '@tomokit/experiments/node';
import { readStudyRecord } from '@tomokit/experiments/node/internal';
import { trainingScansOf } from '@tomokit/model-file';
import { aboutFile } from '@tomokit/volume/internal';
import { progressOf } from '../listeners.js';
import { readModel } from '../models.js';
import { tasks } from '../tasks/index.js';
import { createTrainer, keptChanges, keptPreset, presetKey } from '../training/presets.js';
import type { Arm, Plan, StudyRequest, Variant } from './plan.js';

/**
 * Resolves each variant's config as it was when the study began. `recipes` and `presets` are what the study
 * stores, and `bases` holds the presets that are planned or have changed since.
 */
async function chooseRecipes({ task, dataset, variants: asked, options }: StudyRequest) {
  const { out, steps, epochs, minutes, labelNames, resample, prefer, startBackend, onStatus, onWork } =
    options;
  const planning = {
    minutes,
    labelNames,
    resample,
    prefer,
    startBackend,
    onStatus,
    onWork,
    ...progressOf(options),
  };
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
    const trainer = await createTrainer(task, { ...planning, ...choice, base }, dataset);
    recipes[name] = trainer.recipe;
    presets[presetKey(choice)] = trainer.base;
    if (base ?? tasks[task].isPlanned) bases[variant.name] = trainer.base;
  }
  return { variants, recipes, presets, bases, validates: !earlier || !!earlier.settings.validates };
}

/** Begins the study, or checks that the one in the folder is the same. Every job calls this again. */
export async function planStudy(request: StudyRequest): Promise<Plan> {
  const { command, task, dataset, seeds, options } = request;
  const { out, by, seed = 0, splitFile, steps, epochs } = options;
  const from = options.from === undefined ? undefined : await readModel(options.from, task, options);
  const { variants, recipes, presets, bases, validates } = await chooseRecipes(request);
  const { cases, findings } = await readDataset(dataset, options);
  const design = {
    ...{ out, by, seed, splitFile, recipes, presets, ...progressOf(options) },
    column: tasks[task].column,
    takesChannels: tasks[task].isPlanned,
    folds: options.folds ?? (command === 'crossval' ? ('default' as const) : undefined),
    trainingScans: from && trainingScansOf(from),
    settings: {
      command,
      task,
      steps,
      epochs,
      minutes: options.minutes,
      from: from?.sha256,
      ...(validates && { validates }),
    },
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
  return { ...request, ...study, variants, findings: [...findings, ...study.findings], arms, validates };
}
