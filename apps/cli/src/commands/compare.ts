import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Command, Option } from '@commander-js/extra-typings';
import type { Dataset } from '@tomokit/datasets';
import type { Evaluation } from '@tomokit/experiments';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { datasetHelp, datasetOptions, filesOf } from '../cohort/dataset-options.js';
import { type TaskName, example, jsonOption, taskNames } from '../options.js';
import { alignColumns, printFindings, printResult } from '../output.js';
import { withProgress } from '../progress.js';
import {
  type ScoringOptions,
  refuseOtherTasksOptions,
  scoreFolder,
  scoringOptions,
} from '../scoring/options.js';
import { protectResults, readLongText, writeResults } from '../scoring/result-files.js';
import { assertAllPredicted } from './evaluate.js';

interface CompareOptions extends ScoringOptions {
  readonly truth?: string;
  readonly task?: TaskName;
  readonly out?: string;
  readonly common?: boolean;
  readonly json?: boolean;
}

const usageError = (message: string, file?: string) => new TomokitError('bad-argument', message, { file });

/** The scores in a folder that `evaluate` wrote, if it is one. Beside predictions they may be stale. */
async function storedScores(folder: string, canScore: boolean): Promise<Evaluation | undefined> {
  const { parseScores } = await import('@tomokit/experiments');
  const { isVolumePath } = await import('@tomokit/volume-io/node');
  const file = join(folder, 'scores.json');
  if (!existsSync(folder)) throw new TomokitError('bad-input', 'there is no such folder', { file: folder });
  const isPrediction = (name: string) => name === 'cohort.csv' || isVolumePath(name);
  if (!existsSync(file) || (canScore && readdirSync(folder).some(isPrediction))) return undefined;
  return aboutFile(file, async () => parseScores(await readLongText(file)));
}

function taskOf({ cases }: Dataset): TaskName {
  const [aneurysms, organs] = [cases.some(({ annotation }) => annotation), cases.some(({ label }) => label)];
  // A layout whose labels name aneurysms gives one file as both.
  if (!aneurysms) return 'organs';
  if (!organs || cases.every(({ annotation, label }) => annotation === label)) return 'aneurysm';
  throw usageError('the reference has both aneurysms and organs: choose one with --task');
}

/** The folders' own names, after their parents' where those alone differ. */
function namesOf(folders: readonly string[]): [string, string] {
  const paths = folders.map((folder) => resolve(folder));
  const isAlike = basename(paths[0]) === basename(paths[1]);
  const [a, b] = paths.map((path) => (isAlike ? `${basename(dirname(path))}/` : '') + basename(path));
  return [a, b];
}

async function compare(folders: readonly string[], options: CompareOptions): Promise<void> {
  const { readDataset } = await import('@tomokit/datasets/node');
  const { truth, out, common } = options;
  const stored = await Promise.all(folders.map((folder) => storedScores(folder, truth !== undefined)));
  const stray = truth ? '--truth' : scoringOptions.find((option) => option.attributeName() in options)?.long;
  if (stray && stored.every(Boolean))
    throw usageError(`${stray} applies to predictions, but both folders are already scored`);
  if (options.predLabels !== undefined && !stored.some(Boolean)) {
    throw usageError(
      '--pred-labels would rename the labels of both sides: run evaluate with it on the side that needs it, and compare that --out',
    );
  }
  const dataset = truth === undefined ? undefined : await readDataset(truth, await datasetOptions(options));
  const results =
    out === undefined
      ? undefined
      : { out, mark: 'comparison.json', inputs: [truth ?? [], filesOf(dataset?.cases ?? [])].flat() };
  if (results)
    await protectResults(results, ['report.html', 'comparison.json', 'comparison.csv', 'pairs.csv']);
  if (truth) printFindings('the data set', dataset?.findings ?? []);

  const names = namesOf(folders);
  async function score(folder: string, name: string): Promise<Evaluation> {
    if (!dataset)
      throw usageError('this holds no scores.json: run evaluate on the predictions, or give --truth', folder);
    const task = options.task ?? stored.find(Boolean)?.task ?? taskOf(dataset);
    refuseOtherTasksOptions(task, options);
    const evaluation = await withProgress(name, (progress) =>
      scoreFolder(task, dataset, folder, { ...options, ...progress }),
    );
    printFindings(name, evaluation.findings ?? []);
    for (const one of evaluation.cases) printFindings(`${name}: ${one.name}`, one.findings);
    return evaluation;
  }
  const a = stored[0] ?? (await score(folders[0], names[0]));
  const b = stored[1] ?? (await score(folders[1], names[1]));

  const { compareEvaluations } = await import('@tomokit/experiments');
  const report = await import('@tomokit/report');
  const wording = await import('@tomokit/report/internal');
  const comparison = compareEvaluations(a, b, { common });
  const files = report.renderComparison(comparison, names);
  if (results) await writeResults(results, files);
  printResult(options, JSON.parse(files['comparison.json']) as object, [
    ...[comparison.a, comparison.b].flatMap((side, i) =>
      wording.cautionsOf(side).map((line) => `${'AB'[i]}: ${line}`),
    ),
    ...wording.describeComparison(comparison, names),
    ...alignColumns(wording.tableText(wording.comparisonTable(comparison))),
    ...wording.comparisonPolicy(comparison),
    out === undefined ? 'Give --out for CSV, JSON and HTML files.' : `Wrote ${join(out, 'report.html')}`,
  ]);
  assertAllPredicted(comparison.a, comparison.b);
}

export function compareCommand(): Command<[string, string]> {
  const command = new Command('compare')
    .description('compare two sets of predictions, paired by patient')
    .argument('<a>', 'the --out of evaluate, or with --truth a folder of predictions')
    .argument('<b>', 'the same for the other method; differences are B − A')
    .option('--out <folder>', 'where comparison.csv, comparison.json, pairs.csv and report.html go')
    .option('--common', 'leave out, and list, the cases that only one side has (default: refuse them)')
    .option('--truth <dataset>', `the reference for predictions: ${datasetHelp}`)
    .addOption(new Option('--task <name>', 'what to score, if the reference has both').choices(taskNames));
  for (const option of scoringOptions) command.addOption(option);
  return command
    .addOption(jsonOption)
    .addHelpText(
      'after',
      example(
        'tomokit compare scores-old scores-new --out versus',
        'tomokit compare nnunet-masks results --truth test.csv',
      ),
    )
    .action((a, b, options) => compare([a, b], options));
}
