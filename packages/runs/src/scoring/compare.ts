import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Dataset } from '@tomokit/datasets';
import { readDataset } from '@tomokit/datasets/node';
import { type Comparison, type Evaluation, compareEvaluations } from '@tomokit/experiments';
import { readScores } from '@tomokit/experiments/node/internal';
import { renderComparison } from '@tomokit/report';
import { writeFolder } from '@tomokit/report/node/internal';
import { TomokitError } from '@tomokit/volume';
import { isVolumePath } from '@tomokit/volume-io/node';
import { checkTask } from '../arguments.js';
import { filesOf } from '../files.js';
import { progressOf, tell } from '../listeners.js';
import { tasks } from '../tasks/index.js';
import type { TaskName } from '../tasks/names.js';
import type { ScoringOptions } from '../tasks/task.js';
import { protectResults } from './result-files.js';

/** The options of `compare`. The scoring options apply only to a folder of predictions. */
export interface CompareOptions extends ScoringOptions {
  /** For a folder of predictions: the data set with the references, and the task if it has both kinds. */
  readonly truth?: string;
  readonly task?: TaskName;
  /** Where the report goes. Without it, nothing is written. */
  readonly out?: string;
  /** Leaves out the cases that only one side has. By default they are an error. */
  readonly common?: boolean;
}

/** The names of the two folders, their comparison, and the content of `comparison.json`. */
export interface CompareResult {
  readonly names: [string, string];
  readonly comparison: Comparison;
  readonly summary: object;
}

const usageError = (message: string, file?: string) => new TomokitError('bad-argument', message, { file });

/** Reads a folder's `scores.json`, if any. Predictions beside it may be newer, so are preferred. */
async function storedScores(folder: string, canScore: boolean): Promise<Evaluation | undefined> {
  const file = join(folder, 'scores.json');
  if (!existsSync(folder)) throw new TomokitError('bad-input', 'there is no such folder', { file: folder });
  const isPrediction = (name: string) => name === 'cohort.csv' || isVolumePath(name);
  if (!existsSync(file) || (canScore && readdirSync(folder).some(isPrediction))) return undefined;
  return readScores(file);
}

function taskOf({ cases }: Dataset): TaskName {
  const [aneurysms, organs] = [cases.some(({ annotation }) => annotation), cases.some(({ label }) => label)];
  // A layout whose labels name aneurysms gives one file as both.
  if (!aneurysms) return 'organs';
  if (!organs || cases.every(({ annotation, label }) => annotation === label)) return 'aneurysm';
  throw usageError('the reference has both aneurysms and organs: choose one with --task');
}

/** The folders' names, each prefixed with its parent's if the two are the same. */
function namesOf(folders: readonly string[]): [string, string] {
  const paths = folders.map((folder) => resolve(folder));
  const isAlike = basename(paths[0]) === basename(paths[1]);
  const [a, b] = paths.map((path) => (isAlike ? `${basename(dirname(path))}/` : '') + basename(path));
  return [a, b];
}

const scoringFlags = {
  ...{
    truth: '--truth',
    ...tasks.aneurysm.scoringOptions,
    ...tasks.organs.scoringOptions,
    predictionNames: '--pred-labels',
  },
  ...{
    split: '--split',
    allowTrained: '--allow-trained',
    labelNames: '--labels',
    resample: '--resample',
    prefer: '--prefer',
  },
};

export async function compareFolders(
  folders: readonly string[],
  options: CompareOptions,
): Promise<CompareResult> {
  const { truth, out, common } = options;
  const stored = await Promise.all(folders.map((folder) => storedScores(folder, truth !== undefined)));
  const stray = Object.entries(scoringFlags).find(([key]) => options[key as keyof object] !== undefined);
  if (stray && stored.every(Boolean))
    throw usageError(`${stray[1]} applies to predictions, but both folders are already scored`);
  if (options.predictionNames && !stored.some(Boolean)) {
    throw usageError(
      '--pred-labels would rename the labels of both sides: run evaluate with it on the side that needs it, and compare that --out',
    );
  }
  const dataset = truth === undefined ? undefined : await readDataset(truth, options);
  const results = out === undefined ? undefined : { out, mark: 'comparison.json' };
  const inputs = [truth ?? [], filesOf(dataset?.cases ?? [])].flat();
  if (results)
    await protectResults(results, ['report.html', 'comparison.json', 'comparison.csv', 'pairs.csv'], inputs);
  tell(options, dataset?.findings, 'the data set');

  const names = namesOf(folders);
  async function score(folder: string, name: string): Promise<Evaluation> {
    if (!dataset)
      throw usageError('this holds no scores.json: run evaluate on the predictions, or give --truth', folder);
    const task = checkTask(options.task ?? stored.find(Boolean)?.task ?? taskOf(dataset), options);
    const evaluation = await tasks[task].evaluate(dataset, folder, {
      ...options,
      ...progressOf(options, name),
    });
    tell(options, evaluation.findings, name);
    for (const one of evaluation.cases) tell(options, one.findings, `${name}: ${one.name}`);
    return evaluation;
  }
  const a = stored[0] ?? (await score(folders[0], names[0]));
  const comparison = compareEvaluations(a, stored[1] ?? (await score(folders[1], names[1])), { common });
  const files = renderComparison(comparison, names);
  if (results) await writeFolder(results, files);
  return { names, comparison, summary: JSON.parse(files['comparison.json']) as object };
}
