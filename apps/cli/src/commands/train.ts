import { existsSync } from 'node:fs';
import { Command, Option } from '@commander-js/extra-typings';
import type { FolderLock } from '@tomokit/training/node';
import type { TaskOptions } from '@tomokit/volume';
import { startBackend } from '../backend.js';
import { datasetHelp, labelsOption, resampleOption } from '../cohort/dataset-options.js';
import { describeEstimate, estimateRun } from '../cohort/dry-run.js';
import { advanceRun, earlierRun, lockRun, runFiles } from '../cohort/run-folder.js';
import { changedCases, changedSettings, refuseChanges } from '../cohort/run-record.js';
import { type TrainerChoice, createTrainer } from '../cohort/trainers.js';
import { type CaseChoice, checkCases, chooseTrainingCases, hashCases } from '../cohort/training-cases.js';
import { configOption, fromOption, startPresetOption } from '../cohort/training-options.js';
import { withInterrupts } from '../interrupts.js';
import {
  type TaskName,
  backendOption,
  example,
  jsonOption,
  numberWhere,
  seedOption,
  taskArgument,
  threadsOption,
  wholeNumber,
} from '../options.js';
import { countOf, printNote, printResult } from '../output.js';
import { formatDuration, withProgress } from '../progress.js';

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
  const trainer = await createTrainer(task, options);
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
    const entries = await checkCases(chosen, trainer, options);
    const cases = await hashCases(entries, options);
    const { earlier } = claimed ?? (await claim());
    if (earlier) refuseChanges(out, 'cases', changedCases(earlier.cases, cases));
    if (earlier?.result) printNote(`${out}: this run has already finished`);
    const result =
      earlier?.result ??
      (await advanceRun({
        ...options,
        lock: lock!,
        earlier,
        trainer,
        settings,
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

async function dryRun(task: TaskName, dataset: string, options: Omit<RunOptions, 'out'>) {
  const trainer = await createTrainer(task, options);
  return withProgress(task, async (progress) => {
    const { cases } = await chooseTrainingCases(dataset, trainer, options, progress);
    return estimateRun(trainer, await checkCases(cases, trainer, progress), {
      seed: options.seed,
      ...progress,
    });
  });
}

export function describeRun({ steps, cases, seconds, lastLoss }: RunResult): string {
  return `Trained for ${countOf(steps, 'step')} on ${countOf(cases, 'case')} in ${formatDuration(1000 * seconds)}; last loss ${lastLoss.toPrecision(3)}`;
}

export function trainCommand(): Command<[TaskName, string]> {
  return new Command('train')
    .description('train or fine-tune a model; the same command resumes')
    .addArgument(taskArgument)
    .argument('<dataset>', datasetHelp)
    .option('--out <folder>', 'where model.safetensors, metrics.jsonl and the checkpoint go')
    .addOption(startPresetOption)
    .addOption(configOption)
    .addOption(fromOption)
    .addOption(
      new Option('--epochs <count>', "how long to train (default: the preset's)")
        .argParser(wholeNumber(1))
        .conflicts('steps'),
    )
    .option('--steps <count>', 'the same, in updates', wholeNumber(1))
    .option(
      '--checkpoint-seconds <time>',
      'the time between checkpoints (default: 60)',
      numberWhere((seconds) => seconds >= 0, '0 or more'),
    )
    .option(
      '--fold <number>',
      "hold out this fold, from 1, of crossval's split for the same seed",
      wholeNumber(1),
    )
    .option('--folds <count>', 'how many folds there are (default: 5)', wholeNumber(2, 1000))
    .addOption(new Option('--split-file <file>', 'take the folds from a split.json').conflicts('folds'))
    .addOption(
      new Option('--only <cases...>', 'train on just these cases, as for an overfit test').conflicts('fold'),
    )
    .option('--dry-run', 'measure the hours and memory that it would take, and write nothing')
    .addOption(labelsOption)
    .addOption(resampleOption)
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(seedOption)
    .addOption(jsonOption)
    .addHelpText(
      'after',
      example(
        'tomokit train aneurysm heads/manifest.csv --dry-run',
        'tomokit train aneurysm heads/manifest.csv --out run',
      ),
    )
    .action(async (task, dataset, { out, only, ...rest }, command) => {
      const options = { ...rest, cases: only };
      if (out === undefined && !options.dryRun)
        command.error("error: required option '--out <folder>' not specified");
      if ((options.folds ?? options.splitFile) !== undefined && options.fold === undefined)
        command.error('error: --folds and --split-file need --fold');
      await startBackend(options);
      if (out === undefined || options.dryRun) {
        const estimate = await dryRun(task, dataset, options);
        return printResult(options, estimate, describeEstimate(estimate));
      }
      const result = await trainRun(task, dataset, { ...options, out });
      printResult(options, result, [describeRun(result), `Wrote ${result.model}`]);
    });
}
