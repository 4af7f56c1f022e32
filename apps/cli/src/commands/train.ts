import { existsSync } from 'node:fs';
import { access, constants, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Command, Option } from '@commander-js/extra-typings';
import { TomokitError } from '@tomokit/volume';
import { startBackend } from '../backend.js';
import {
  type ReferenceOptions,
  datasetHelp,
  labelsOption,
  resampleOption,
} from '../cohort/dataset-options.js';
import type { RecipeChoice } from '../cohort/recipe.js';
import { type StepRecord, trainers } from '../cohort/trainers.js';
import { checkTrainingCases } from '../cohort/training-cases.js';
import { startLog } from '../json-lines.js';
import { writeModel } from '../models.js';
import {
  type TaskName,
  backendOption,
  example,
  jsonOption,
  presetOption,
  seedOption,
  taskArgument,
  threadsOption,
  wholeNumber,
} from '../options.js';
import { countOf, printResult } from '../output.js';
import { formatDuration, withProgress } from '../progress.js';

export interface RunOptions extends RecipeChoice, ReferenceOptions {
  readonly out: string;
  readonly seed: number;
  readonly steps?: number;
  readonly epochs?: number;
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

async function makeWritableFolder(folder: string): Promise<void> {
  const { fileSystemError } = await import('@tomokit/volume-io/node');
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
  } catch (error) {
    throw fileSystemError('write', folder, error);
  }
}

/** Trains on the active backend, and writes `model.safetensors` and `metrics.jsonl` into `out`. */
export async function trainRun(task: TaskName, dataset: string, options: RunOptions): Promise<RunResult> {
  const { out, seed, steps, epochs } = options;
  const [modelPath, metrics] = [join(out, 'model.safetensors'), join(out, 'metrics.jsonl')];
  if (existsSync(modelPath)) {
    throw new TomokitError(
      'bad-argument',
      'an earlier run left this model: remove it, or choose another --out',
      { file: modelPath },
    );
  }
  const startMs = performance.now();
  const trainer = await trainers[task](options);
  const log = await startLog(metrics);
  let last: StepRecord = { step: 0, loss: NaN };
  const secondsSoFar = () => Math.round(performance.now() - startMs) / 1000;

  function onStep(record: StepRecord): void {
    log({ ...record, seconds: secondsSoFar() });
    last = record;
  }

  return withProgress(task, async (progress) => {
    const { cases, unread } = await checkTrainingCases(
      dataset,
      trainer.column,
      trainer.readReference,
      progress,
      options,
    );
    await makeWritableFolder(out);
    const { openDiskCache } = await import('@tomokit/training/node');
    const cache = openDiskCache(out);
    const trained = await trainer
      .train(cases, { out, seed, steps, epochs, cache, onStep, ...progress })
      .finally(() => cache.close());
    // Another run may have finished in this folder meanwhile, and neither model may be lost.
    const freePath = existsSync(modelPath) ? join(out, `model-${Date.now()}.safetensors`) : modelPath;
    const { path: model, sha256 } = await writeModel(freePath, trained);
    return {
      model,
      sha256,
      metrics,
      cases: cases.length,
      unread,
      steps: last.step,
      lastLoss: last.loss,
      seconds: secondsSoFar(),
    };
  });
}

export function describeRun({ steps, cases, seconds, lastLoss }: RunResult): string {
  return `Trained for ${countOf(steps, 'step')} on ${countOf(cases, 'case')} in ${formatDuration(1000 * seconds)}; last loss ${lastLoss.toPrecision(3)}`;
}

export function trainCommand(): Command<[TaskName, string]> {
  return new Command('train')
    .description('train a model from scratch')
    .addArgument(taskArgument)
    .argument('<dataset>', datasetHelp)
    .requiredOption('--out <folder>', 'where model.safetensors and metrics.jsonl go')
    .addOption(presetOption)
    .option('--config <file>', 'YAML or JSON with the settings that differ from the preset')
    .addOption(
      new Option('--epochs <count>', "how long to train (default: the preset's)")
        .argParser(wholeNumber(1))
        .conflicts('steps'),
    )
    .option('--steps <count>', 'the same, in updates', wholeNumber(1))
    .addOption(labelsOption)
    .addOption(resampleOption)
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(seedOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit train aneurysm heads/manifest.csv --out run'))
    .action(async (task, dataset, options) => {
      await startBackend(options);
      const result = await trainRun(task, dataset, options);
      printResult(options, result, [describeRun(result), `Wrote ${result.model}`]);
    });
}
