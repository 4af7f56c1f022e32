import { join } from 'node:path';
import { Command, Option } from '@commander-js/extra-typings';
import type { Dataset, Split } from '@tomokit/datasets';
import type { Evaluation } from '@tomokit/experiments';
import type { HitRule } from '@tomokit/metrics-adam';
import { type TaskOptions, TomokitError } from '@tomokit/volume';
import {
  type ReferenceOptions,
  datasetHelp,
  datasetOptions,
  filesOf,
  labelNamesOf,
  labelsOption,
  resampleOption,
} from '../cohort/dataset-options.js';
import { protectInputs, protectOthersFiles } from '../files.js';
import { type TaskName, example, jsonOption, numberWhere, taskArgument } from '../options.js';
import { alignColumns, countOf, printFindings, printResult } from '../output.js';
import { withProgress } from '../progress.js';

export interface ScoringOptions extends TaskOptions, ReferenceOptions {
  readonly truth: string;
  readonly pred: string;
  readonly split?: Split | 'all';
  readonly rule?: HitRule;
  readonly threshold?: number;
  readonly predLabels?: string;
  readonly organs?: string;
  readonly tolerance?: number;
}

const hitRules = ['official', 'component'] as const satisfies readonly HitRule[];
const splits = ['train', 'validation', 'test', 'all'] as const satisfies readonly (Split | 'all')[];
const otherTasksOptions = {
  aneurysm: { predLabels: '--pred-labels', organs: '--organs', tolerance: '--tolerance' },
  organs: { rule: '--rule', threshold: '--threshold' },
};

async function scoreFolder(task: TaskName, dataset: Dataset, options: ScoringOptions): Promise<Evaluation> {
  const { pred, split, rule, threshold, tolerance: toleranceMm, signal, onProgress } = options;
  const { evaluateAneurysms, evaluateOrgans } = await import('@tomokit/experiments/node');
  if (task === 'aneurysm')
    return evaluateAneurysms(dataset, pred, { split, rule, threshold, signal, onProgress });
  const { organNames: names } = await import('@tomokit/organ-segmentation');
  const predictionNames = await labelNamesOf('--pred-labels', options.predLabels);
  const organs = options.organs?.split(',');
  return evaluateOrgans(dataset, pred, {
    split,
    names,
    predictionNames,
    organs,
    toleranceMm,
    signal,
    onProgress,
  });
}

/** Scores the predictions and writes the result files. `lines` is the summary for a terminal. */
export async function evaluate(
  task: TaskName,
  options: ScoringOptions & { readonly out: string },
): Promise<{ evaluation: Evaluation; summary: object; lines: string[] }> {
  const [table, lesions, summary, page] = ['cases.csv', 'lesions.csv', 'summary.json', 'report.html'].map(
    (file) => join(options.out, file),
  );
  const { readDataset } = await import('@tomokit/datasets/node');
  const dataset = await readDataset(options.truth, await datasetOptions(options));
  protectInputs([options.truth, ...filesOf(dataset.cases)], [table, lesions, summary, page]);
  protectOthersFiles([table, lesions, page], summary);
  printFindings(options.truth, dataset.findings ?? []);
  const evaluation = await scoreFolder(task, dataset, options);

  const report = await import('@tomokit/report');
  const { writeFilesAtomically } = await import('@tomokit/volume-io/node');
  const json = report.formatSummaryJson(evaluation);
  await writeFilesAtomically([
    [summary, json],
    [table, report.formatCasesCsv(evaluation)],
    ...(evaluation.task === 'aneurysm' ? [[lesions, report.formatLesionsCsv(evaluation)] as const] : []),
    [page, report.renderReport([{ evaluation }])],
  ]);
  const lines = [
    report.describeCases(evaluation),
    ...alignColumns(report.summaryTable(evaluation)),
    ...report.policyOf(evaluation),
  ];
  return { evaluation, summary: JSON.parse(json) as object, lines };
}

export function evaluateCommand(): Command<[TaskName]> {
  return new Command('evaluate')
    .description('score the results of detect or segment against a reference')
    .addArgument(taskArgument)
    .requiredOption('--truth <dataset>', `the reference: ${datasetHelp}`)
    .requiredOption('--pred <folder>', "the --out of detect or segment, or another program's results")
    .requiredOption('--out <folder>', 'where cases.csv, summary.json and report.html go')
    .addOption(
      new Option(
        '--rule <name>',
        'aneurysm: a hit is within the radius (official, the default) or in the mask (component)',
      ).choices(hitRules),
    )
    .option(
      '--threshold <score>',
      'aneurysm: drop the detections that score less',
      numberWhere(() => true, 'a number'),
    )
    .option('--organs <list>', "organs: which to score, as in liver,spleen (default: all of the reference's)")
    .option(
      '--pred-labels <list>',
      "organs: what the predictions' numbers mean (default: as their files say, or as in the reference)",
    )
    .option(
      '--tolerance <mm>',
      'organs: of surface Dice (default: 1)',
      numberWhere((mm) => mm >= 0, '0 or more'),
    )
    .addOption(
      new Option('--split <name>', 'which cases (default: the held-out ones, if there are any)').choices(
        splits,
      ),
    )
    .addOption(labelsOption)
    .addOption(resampleOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit evaluate aneurysm --truth test.csv --pred results --out scores'))
    .action(async (task, options) => {
      const stray = Object.entries(otherTasksOptions[task]).find(([name]) => name in options);
      if (stray) throw new TomokitError('bad-argument', `${stray[1]} does not apply to evaluate ${task}`);
      const { evaluation, summary, lines } = await withProgress('scoring', (progress) =>
        evaluate(task, { ...options, ...progress }),
      );
      for (const { name, findings } of evaluation.cases) printFindings(name, findings);
      printResult(options, summary, [...lines, `Wrote ${join(options.out, 'report.html')}`]);
      const missing = evaluation.cases.filter(({ status }) => status === 'missing').length;
      if (missing > 0)
        throw new TomokitError(
          'bad-input',
          `no prediction for ${countOf(missing, 'case')}, counted as missed`,
        );
    });
}
