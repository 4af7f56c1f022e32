import { existsSync } from 'node:fs';
import { namedAsIn } from '@tomokit/datasets/node/internal';
import type { FolderLock } from '@tomokit/training/node';
import { type Listeners, note, progressOf } from '../listeners.js';
import { tasks } from '../tasks/index.js';
import type { TaskName } from '../tasks/names.js';
import { type CaseChoice, checkCases, chooseTrainingCases, fewOf, hashCases } from './cases.js';
import { beginExtension, isToExtend } from './extension.js';
import { runFiles } from './files.js';
import { advanceRun, earlierRun, lockRun } from './folder.js';
import { createTrainer, keptPreset, keptPresetNote, presetKey } from './presets.js';
import type { RecipeOrigin } from './recipe.js';
import { changedCases, changedSettings, refuseChanges } from './record.js';
import type { TrainerChoice } from './trainer.js';
import { type ValidationScope, withValidation } from './validation.js';

/** The options of `train`. */
export interface TrainOptions extends TrainerChoice, Omit<CaseChoice, keyof Listeners>, Listeners {
  /** The run's folder. */
  readonly out: string;
  /** The time between checkpoints, in seconds. Default 60. */
  readonly checkpointSeconds?: number;
  /** Continues a finished run up to this total number of steps. The other options must be unchanged. */
  readonly extendTo?: number;
}

/** A finished run. */
export interface RunResult {
  /** The paths of its model and its log, and the model's hash. */
  readonly model: string;
  readonly sha256: string;
  readonly metrics: string;
  /** How many cases were trained on, and the names of those that were set aside for validation. */
  readonly cases: number;
  readonly validation: string[];
  /** The names of the cases that were left out for lack of a reference. */
  readonly unread: string[];
  readonly steps: number;
  readonly lastLoss: number;
  readonly seconds: number;
}

export async function trainRun(
  task: TaskName,
  dataset: string,
  options: TrainOptions & RecipeOrigin & ValidationScope,
): Promise<RunResult> {
  const startMs = performance.now();
  const { out, seed = 0, steps, epochs, fold, folds, extendTo, signal } = options;
  const base = options.base ?? (await keptPreset(task, options, await earlierRun(out)));
  const trainer = await createTrainer(task, { ...options, base }, dataset);
  const settings = {
    task,
    seed,
    steps,
    epochs,
    minutes: options.minutes,
    fold,
    folds,
    from: trainer.from?.sha256,
    ...trainer.recipe,
  };
  let lock: FolderLock | undefined;
  async function claim() {
    let earlier = await earlierRun(out);
    // Any number of processes may read a finished run.
    if (isToExtend(out, earlier, extendTo) || !earlier?.result) {
      lock = await lockRun(out, signal);
      earlier = await earlierRun(out);
    }
    const changes = earlier ? changedSettings(earlier.settings, settings) : [];
    const isLonger = earlier?.result && changes.some((change) => /^(steps|epochs|minutes) /.test(change));
    refuseChanges(
      out,
      'settings',
      changes,
      isLonger ? '\nTo train it for longer, add --extend-to STEPS to its own command.' : '',
    );
    return { earlier };
  }

  try {
    // A folder that exists is looked at before the slow checks. A new one is made only once they pass.
    const claimed = existsSync(out) || extendTo !== undefined ? await claim() : undefined;
    const { cases: chosen, validation, unread, split } = await chooseTrainingCases(task, dataset, options);
    const known = claimed?.earlier?.cases.map(({ name }) => name) ?? [];
    const validates = claimed?.earlier ? claimed.earlier.validates : true;
    const checked = await checkCases(
      task,
      namedAsIn(known, [...chosen, ...(validates ? validation : [])]),
      options,
    );
    const { entries, cases } = withValidation(checked, await hashCases(task, checked, options), {
      ...{ ...options, seed, trainer, own: checked.slice(chosen.length).map(({ name }) => name) },
      mayHoldOut: !!validates && (options.mayHoldOut ?? !options.cases),
    });
    let { earlier } = claimed ?? (await claim());
    if (earlier) refuseChanges(out, 'cases', changedCases(earlier.cases, cases));
    if (isToExtend(out, earlier, extendTo)) earlier = await beginExtension(out, earlier!, extendTo!);
    if (base && !tasks[task].isPlanned) note(options, 'kept-preset', keptPresetNote);
    if (earlier?.result) options.onStatus?.(`${out}: this run has already finished`);
    const presets = { [presetKey(options)]: trainer.base };
    const result =
      earlier?.result ??
      (await advanceRun({
        ...options,
        ...{
          lock: lock!,
          earlier,
          startMs,
          seed,
          trainer,
          settings,
          presets,
          entries,
          cases,
          validates,
          split,
        },
      }));
    const { model, metrics } = runFiles(out);
    const scored = cases.flatMap(({ name, validation }) => (validation ? name : []));
    return { model, metrics, cases: cases.length - scored.length, validation: scored, unread, ...result };
  } finally {
    await lock?.release();
  }
}

/** The options of `previewTraining`. */
export interface PreviewOptions extends Omit<TrainOptions, 'out' | 'checkpointSeconds' | 'extendTo'> {
  /** How many of the training cases to draw from. Default 6. */
  readonly mostCases?: number;
  /** How many pictures. Default: 32 for aneurysms, and 6 for organs. */
  readonly count?: number;
}

/** An HTML page of training samples, the names of the cases drawn from, and the number of training cases. */
export interface Preview {
  readonly html: string;
  readonly cases: string[];
  readonly total: number;
}

export async function previewRun(task: TaskName, dataset: string, options: PreviewOptions): Promise<Preview> {
  const { seed = 0, mostCases = 6, count, onFinding } = options;
  const trainer = await createTrainer(task, options, dataset);
  const { cases } = await chooseTrainingCases(task, dataset, options);
  const few = fewOf(await checkCases(task, cases, options), mostCases);
  const html = await trainer.preview(few, { ...progressOf(options), onFinding, seed, count });
  return { html, cases: few.map(({ name }) => name), total: cases.length };
}
