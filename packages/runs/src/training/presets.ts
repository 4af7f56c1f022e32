// Presets change between releases, so a resumed run or study keeps the preset that it began with.
import { TomokitError } from '@tomokit/volume';
import type { Listeners } from '../listeners.js';
import { readModel } from '../models.js';
import { tasks } from '../tasks/index.js';
import type { TaskName } from '../tasks/names.js';
import { type CaseChoice, checkCases, chooseTrainingCases } from './cases.js';
import { isSettings } from './recipe.js';
import { changedSettings } from './record.js';
import type { OpenChoice, Trainer, TrainerChoice } from './trainer.js';

/** The settings of each preset that a run or study uses, by `presetKey`, as they were when it began. */
type KeptPresets = Readonly<Record<string, object>>;

interface BegunWork {
  readonly settings: { readonly task?: unknown; readonly from?: unknown };
  readonly presets?: KeptPresets;
}

export const presetKey = ({ preset, from }: TrainerChoice): string => preset ?? (from ? 'from' : 'default');

export const keptPresetNote =
  "this goes on with the settings that it began with, and not with today's preset";

/**
 * The preset that `earlier` work began with, if it is planned or differs from today's. The user's changes are
 * applied to it again, so the config differs from the stored one only if those changes do.
 */
export async function keptPreset(
  task: TaskName,
  choice: TrainerChoice,
  earlier?: BegunWork,
): Promise<object | undefined> {
  if (earlier?.settings.task !== task) return undefined;
  const { settings, presets } = earlier;
  if (tasks[task].isPlanned) return presets?.[presetKey(choice)];
  const today = await createTrainer(task, { preset: choice.preset, from: choice.from });
  if (settings.from !== today.from?.sha256) return undefined;
  const kept = presets?.[presetKey(choice)];
  return kept && changedSettings(kept, today.base).length > 0 ? kept : undefined;
}

/** A variant's `changes`, with the values from its stored config. Settings that it lacks are dropped. */
export function keptChanges(changes: object, recipe: object): object {
  const kept = Object.entries(recipe).flatMap(([key, was]: [string, unknown]) => {
    const now = (changes as Record<string, unknown>)[key];
    if (now === undefined) return [];
    return [[key, isSettings(now) && isSettings(was) ? keptChanges(now, was) : was] as const];
  });
  return Object.fromEntries(kept);
}

/** Loads the training cases for planning. It reports nothing, as the run reports on the cases itself. */
export function cohortOf(
  task: TaskName,
  dataset: string | undefined,
  choice: CaseChoice & Listeners,
): OpenChoice['cohort'] {
  const quiet = { ...choice, onFinding: undefined, onStatus: undefined };
  if (dataset === undefined) return undefined;
  return async () => checkCases(task, (await chooseTrainingCases(task, dataset, quiet)).cases, quiet);
}

export async function createTrainer(
  task: TaskName,
  choice: OpenChoice & Omit<CaseChoice, keyof Listeners>,
  dataset?: string,
): Promise<Trainer> {
  const { isPlanned } = tasks[task];
  const from =
    choice.from === undefined
      ? undefined
      : await readModel(choice.from, isPlanned ? undefined : task, choice);
  if (choice.minutes !== undefined) {
    const problem =
      (!isPlanned && '--minutes is for the task segmentation: give --steps') ||
      (from?.metadata.task === 'organs' && '--minutes cannot size an organ model: give --steps') ||
      ((choice.steps ?? choice.epochs) && 'give minutes, steps or epochs, and only one');
    if (problem) throw new TomokitError('bad-argument', problem);
  }
  return (await tasks[task].training()).open({ ...choice, cohort: cohortOf(task, dataset, choice) }, from);
}
