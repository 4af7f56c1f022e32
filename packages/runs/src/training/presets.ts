// Presets change between releases, and a run or study goes on with the one that it began with.
import type { Listeners } from '../listeners.js';
import { readModel } from '../models.js';
import { tasks } from '../tasks/index.js';
import type { TaskName } from '../tasks/names.js';
import { type RecipeOrigin, isSettings } from './recipe.js';
import { changedSettings } from './record.js';
import type { Trainer, TrainerChoice } from './trainer.js';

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
 * The `base` for a choice that goes on with `earlier` work, if that is not today's preset. The user's changes are
 * made to it as before, so the recipe differs from the stored one only where they do.
 */
export async function keptPreset(
  task: TaskName,
  choice: TrainerChoice,
  earlier?: BegunWork,
): Promise<object | undefined> {
  if (earlier?.settings.task !== task) return undefined;
  const { settings, presets } = earlier;
  const today = await createTrainer(task, { preset: choice.preset, from: choice.from });
  if (settings.from !== today.from?.sha256) return undefined;
  const kept = presets?.[presetKey(choice)];
  return kept && changedSettings(kept, today.base).length > 0 ? kept : undefined;
}

/** A variant's `changes` as its stored recipe has them. A setting that is newer than the recipe is left out. */
export function keptChanges(changes: object, recipe: object): object {
  const kept = Object.entries(recipe).flatMap(([key, was]: [string, unknown]) => {
    const now = (changes as Record<string, unknown>)[key];
    if (now === undefined) return [];
    return [[key, isSettings(now) && isSettings(was) ? keptChanges(now, was) : was] as const];
  });
  return Object.fromEntries(kept);
}

export async function createTrainer(
  task: TaskName,
  choice: TrainerChoice & RecipeOrigin & Listeners,
): Promise<Trainer> {
  const from = choice.from === undefined ? undefined : await readModel(choice.from, task, choice);
  return (await tasks[task].training()).open(choice, from);
}
