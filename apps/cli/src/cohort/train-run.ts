import { existsSync } from 'node:fs';
import type { FolderLock } from '@tomokit/training/node';
import type { TaskOptions } from '@tomokit/volume';
import { withInterrupts } from '../interrupts.js';
import type { TaskName } from '../options.js';
import { countOf, printNote } from '../output.js';
import { formatDuration, withProgress } from '../progress.js';
import { keptPreset, keptPresetNote, presetKey } from './kept-preset.js';
import { advanceRun, earlierRun, lockRun, runFiles } from './run-folder.js';
import { changedCases, changedSettings, refuseChanges } from './run-record.js';
import { createTrainer } from './trainers.js';
import type { TrainerChoice } from './trainer.js';
import { type CaseChoice, checkCases, chooseTrainingCases, hashCases } from './training-cases.js';

export interface RunOptions extends TrainerChoice, CaseChoice {
  readonly out: string;
  /** The time between checkpoints. Default 60. */
  readonly checkpointSeconds?: number;
  /** Stops the run at a checkpoint, as SIGTERM and Ctrl-C do. Those throw with the code `interrupted`. */
  readonly signal?: AbortSignal;
}

export interface RunResult {
  readonly model: string;
  readonly sha256: string;
  readonly metrics: string;
  readonly cases: number;
  readonly unread: string[];
  readonly steps: number;
  readonly lastLoss: number;
  readonly seconds: number;
}

async function runOnce(
  task: TaskName,
  dataset: string,
  options: RunOptions & TaskOptions,
): Promise<RunResult> {
  const startMs = performance.now();
  const { out, seed, steps, epochs, fold, folds, signal } = options;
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
    const { cases: chosen, unread, split } = await chooseTrainingCases(dataset, trainer, options, options);
    const { namedAsIn } = await import('@tomokit/datasets/node/internal');
    const known = claimed?.earlier?.cases.map(({ name }) => name) ?? [];
    const entries = await checkCases(namedAsIn(known, chosen), trainer, options);
    const cases = await hashCases(entries, options);
    const { earlier } = claimed ?? (await claim());
    if (earlier) refuseChanges(out, 'cases', changedCases(earlier.cases, cases));
    if (base) printNote(`note: ${keptPresetNote}`);
    if (earlier?.result) printNote(`${out}: this run has already finished`);
    const result =
      earlier?.result ??
      (await advanceRun({
        ...options,
        lock: lock!,
        earlier,
        trainer,
        settings,
        presets: { [presetKey(options)]: trainer.base },
        entries,
        cases,
        split,
        startMs,
      }));
    const { model, metrics } = runFiles(out);
    return { model, metrics, cases: cases.length, unread, ...result };
  } finally {
    await lock?.release();
  }
}

/**
 * Trains on the active backend, into the folder `out`. An unfinished run there is resumed, and a finished one
 * gives its result, provided that the settings and the data are the same.
 */
export function trainRun(task: TaskName, dataset: string, options: RunOptions): Promise<RunResult> {
  return withInterrupts(
    (signal) => withProgress(task, (progress) => runOnce(task, dataset, { ...options, ...progress, signal })),
    options.signal,
  );
}

export function describeRun({ steps, cases, seconds, lastLoss }: RunResult): string {
  return `Trained for ${countOf(steps, 'step')} on ${countOf(cases, 'case')} in ${formatDuration(1000 * seconds)}; last loss ${lastLoss.toPrecision(3)}`;
}
