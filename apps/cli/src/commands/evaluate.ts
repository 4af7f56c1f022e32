import { basename, dirname, join, resolve } from 'node:path';
import { Command } from '@commander-js/extra-typings';
import type { Evaluation } from '@tomokit/experiments';
import type { ReportSection } from '@tomokit/report';
import { TomokitError } from '@tomokit/volume';
import { datasetHelp, datasetOptions, filesOf } from '../cohort/dataset-options.js';
import { type TaskName, example, jsonOption, taskArgument, wholeNumber } from '../options.js';
import { alignColumns, countOf, printFindings, printResult } from '../output.js';
import { withProgress } from '../progress.js';
import {
  type ScoringOptions,
  refuseOtherTasksOptions,
  scoreFolder,
  scoringOptions,
} from '../scoring/options.js';
import { errorPictures } from '../scoring/pictures.js';
import { type NamedLog, protectReport, readTrainingLogs } from '../scoring/result-files.js';

export interface EvaluateOptions extends ScoringOptions, Pick<ReportSection, 'notes' | 'tables'> {
  readonly truth: string;
  readonly pred: string;
  readonly out: string;
  /** Of the page. */
  readonly title?: string;
  /** The runs whose curves the page shows. */
  readonly training?: readonly NamedLog[];
  /** The most pictures of errors. */
  readonly pictures?: number;
}

/** Scores the predictions and writes the whole report. `lines` is the summary for a terminal. */
export async function evaluate(
  task: TaskName,
  options: EvaluateOptions,
): Promise<{ evaluation: Evaluation; summary: object; lines: string[] }> {
  const { truth, pred, out, title, notes = [], tables } = options;
  const { readDataset } = await import('@tomokit/datasets/node');
  const dataset = await readDataset(truth, await datasetOptions(options));
  await protectReport(out, [truth, ...filesOf(dataset.cases)]);
  printFindings('the data set', dataset.findings);
  const training = await readTrainingLogs(options.training);

  const pictures = await errorPictures(dataset, options.pictures);
  const evaluation = await scoreFolder(task, dataset, pred, { ...options, onLabels: pictures.onLabels });
  printFindings('the data set', evaluation.findings ?? []);
  const { signal, onProgress } = options;
  const errors = await pictures.render(evaluation, { signal, onProgress });

  const { writeReport } = await import('@tomokit/report/node');
  const wording = await import('@tomokit/report/internal');
  const found = (evaluation.findings ?? []).map(
    ({ message }) => `${message[0].toUpperCase()}${message.slice(1)}.`,
  );
  const { summary } = await writeReport(out, evaluation, {
    title,
    notes: [...notes, ...found],
    tables,
    training,
    errors,
  });
  const lines = [
    ...wording.cautionsOf(evaluation),
    ...wording.describeModels(evaluation),
    wording.describeCases(evaluation),
    ...alignColumns(wording.summaryTable(evaluation)),
    ...wording.groupTables(evaluation).flatMap((table) => ['', ...alignColumns(table), '']),
    ...wording.policyOf(evaluation),
  ];
  return { evaluation, summary, lines };
}

/** The files are written all the same, but a script must not take them for a whole result. */
export function assertAllPredicted(...evaluations: Evaluation[]): void {
  const missing = evaluations.flatMap(({ cases }) =>
    cases.filter(({ status }) => status === 'missing').map(({ name }) => name),
  );
  if (missing.length === 0) return;
  throw new TomokitError(
    'bad-input',
    `no prediction for ${countOf(new Set(missing).size, 'case')}, counted as missed`,
  );
}

function logOf(run: string): NamedLog {
  const path = run.endsWith('.jsonl') ? run : join(run, 'metrics.jsonl');
  return { name: basename(dirname(resolve(path))), path };
}

export function evaluateCommand(): Command<[TaskName]> {
  const command = new Command('evaluate')
    .description(
      'score the results of detect, segment or another tool against a reference, and write a report',
    )
    .addArgument(taskArgument)
    .requiredOption('--truth <dataset>', `the reference: ${datasetHelp}`)
    .requiredOption(
      '--pred <folder>',
      "the --out of detect or segment, nnU-Net's masks, or ADAM result files",
    )
    .requiredOption('--out <folder>', 'where cases.csv, summary.json, report.html, tables and figures go')
    .option('--by <columns>', 'also split the results by these columns of the manifest, as in scanner,site')
    .option('--training <runs...>', 'show the curves of these runs: the --out of train, or its metrics.jsonl')
    .option(
      '--pictures <count>',
      'the most pictures of errors (default: 1000 mistakes, or 250 organ cases)',
      wholeNumber(0, 5000),
    );
  for (const option of scoringOptions) command.addOption(option);
  return command
    .addOption(jsonOption)
    .addHelpText(
      'after',
      example('tomokit evaluate aneurysm --truth test.csv --pred results --out scores --by scanner'),
    )
    .action(async (task, options) => {
      refuseOtherTasksOptions(task, options);
      const { evaluation, summary, lines } = await withProgress('scoring', (progress) =>
        evaluate(task, { ...options, ...progress, training: options.training?.map(logOf) }),
      );
      for (const { name, findings } of evaluation.cases) printFindings(name, findings);
      printResult(options, summary, [...lines, `Wrote ${join(options.out, 'report.html')}`]);
      assertAllPredicted(evaluation);
    });
}
