import { existsSync } from 'node:fs';
import { namedAsIn } from '@tomokit/datasets/node/internal';
import type { FolderLock } from '@tomokit/training/node';
import { type Listeners, note, progressOf } from '../listeners.js';
import type { TaskName } from '../tasks/names.js';
import { type CaseChoice, checkCases, chooseTrainingCases, fewOf, hashCases } from './cases.js';
import { advanceRun, earlierRun, lockRun, runFiles } from './folder.js';
import { createTrainer, keptPreset, keptPresetNote, presetKey } from './presets.js';
import type { RecipeOrigin } from './recipe.js';
import { changedCases, changedSettings, refuseChanges } from './record.js';
import type { TrainerChoice } from './trainer.js';

/** The options of `train`. */
export interface TrainOptions extends TrainerChoice, Omit<CaseChoice, keyof Listeners>, Listeners {
  /** The run's folder. */
  readonly out: string;
  /** The time between checkpoints. Default 60. */
  readonly checkpointSeconds?: number;
}

/** A finished run. */
export interface RunResult {
  /** The paths of its model and its log, and the model's hash. */
  readonly model: string;
  readonly sha256: string;
  readonly metrics: string;
  readonly cases: number;
  /** The names of the cases that were left out for lack of a reference. */
  readonly unread: string[];
  readonly steps: number;
  readonly lastLoss: number;
  readonly seconds: number;
}

export async function trainRun(
  task: TaskName,
  dataset: string,
  options: TrainOptions & RecipeOrigin,
): Promise<RunResult> {
  const startMs = performance.now();
  const { out, seed = 0, steps, epochs, fold, folds, signal } = options;
  const base = options.base ?? (await keptPreset(task, options, await earlierRun(out)));
  const trainer = await createTrainer(task, { ...options, base });
  const settings = { task, seed, steps, epochs, fold, folds, from: trainer.from?.sha256, ...trainer.recipe };
  let lock: FolderLock | undefined;
  async function claim() {
    let earlier = await earlierRun(out);
    // Any number of processes may read a finished run.
    if (!earlier?.result) {
      lock = await lockRun(out, signal);
      earlier = await earlierRun(out);
    }
    if (earlier) refuseChanges(out, 'settings', changedSettings(earlier.settings, settings));
    return { earlier };
  }

  try {
    // A folder that exists is looked at before the slow checks. A new one is made only once they pass.
    const claimed = existsSync(out) ? await claim() : undefined;
    const { cases: chosen, unread, split } = await chooseTrainingCases(task, dataset, options);
    const known = claimed?.earlier?.cases.map(({ name }) => name) ?? [];
    const entries = await checkCases(task, namedAsIn(known, chosen), options);
    const cases = await hashCases(entries, options);
    const { earlier } = claimed ?? (await claim());
    if (earlier) refuseChanges(out, 'cases', changedCases(earlier.cases, cases));
    if (base) note(options, 'kept-preset', keptPresetNote);
    if (earlier?.result) options.onStatus?.(`${out}: this run has already finished`);
    const presets = { [presetKey(options)]: trainer.base };
    const result =
      earlier?.result ??
      (await advanceRun({
        ...options,
        ...{ lock: lock!, earlier, startMs, seed, trainer, settings, presets, entries, cases, split },
      }));
    const { model, metrics } = runFiles(out);
    return { model, metrics, cases: cases.length, unread, ...result };
  } finally {
    await lock?.release();
  }
}

/** The options of `previewTraining`. */
export interface PreviewOptions extends Omit<TrainOptions, 'out' | 'checkpointSeconds'> {
  /** How many of the training cases to draw from. Default 6. */
  readonly mostCases?: number;
  /** How many pictures. Default: 32 for aneurysms, and 6 for organs. */
  readonly count?: number;
}

/** A page of what the network will see, with the names of the cases that it is drawn from, of `total`. */
export interface Preview {
  readonly html: string;
  readonly cases: string[];
  readonly total: number;
}

export async function previewRun(task: TaskName, dataset: string, options: PreviewOptions): Promise<Preview> {
  const { seed = 0, mostCases = 6, count, onFinding } = options;
  const trainer = await createTrainer(task, options);
  const { cases } = await chooseTrainingCases(task, dataset, options);
  const few = fewOf(await checkCases(task, cases, options), mostCases);
  const html = await trainer.preview(few, { ...progressOf(options), onFinding, seed, count });
  return { html, cases: few.map(({ name }) => name), total: cases.length };
}
