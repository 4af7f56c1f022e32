import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import type { Evaluation, LabelNames } from '@tomokit/experiments';
import type { HitRule } from '@tomokit/metrics-adam';
import { type TaskOptions, TomokitError } from '@tomokit/volume';
import { protectInputs } from '../files.js';
import { type TaskName, example, jsonOption, numberWhere, taskArgument } from '../options.js';
import { alignColumns, countOf, printFindings, printResult } from '../output.js';
import { withProgress } from '../progress.js';

export interface ScoringOptions extends TaskOptions {
  readonly truth: string;
  readonly pred: string;
  readonly rule?: HitRule;
  readonly labels?: LabelNames;
  readonly tolerance?: number;
}

const hitRules = ['official', 'component'] as const satisfies readonly HitRule[];
const otherTasksOptions = { aneurysm: ['labels', 'tolerance'], organs: ['rule'] } as const;

function parseLabelNames(text: string): LabelNames {
  const names: Record<number, string> = {};
  for (const pair of text.split(',')) {
    const [, label, name] = /^\s*([1-9]\d*)\s*=\s*([^=\s][^=]*)$/.exec(pair) ?? [];
    if (!name || label in names) {
      throw new InvalidArgumentError('It must name each number from 1 up only once, as in 1=liver,2=spleen.');
    }
    names[Number(label)] = name;
  }
  return names;
}

async function scoreFolder(task: TaskName, options: ScoringOptions): Promise<Evaluation> {
  const { truth, pred, rule, labels, tolerance: toleranceMm, signal, onProgress } = options;
  const { readDataset } = await import('@tomokit/datasets/node');
  const { evaluateAneurysms, evaluateOrgans } = await import('@tomokit/experiments/node');
  const dataset = await readDataset(truth);
  if (task === 'aneurysm') return evaluateAneurysms(dataset, pred, { rule, signal, onProgress });
  const names = labels ?? (await import('@tomokit/organ-segmentation')).organNames;
  return evaluateOrgans(dataset, pred, { names, toleranceMm, signal, onProgress });
}

/** Scores the predictions and writes the three result files. `lines` is the summary for a terminal. */
export async function evaluate(
  task: TaskName,
  options: ScoringOptions & { readonly out: string },
): Promise<{ evaluation: Evaluation; summary: object; lines: string[] }> {
  const [table, summary, page] = ['cases.csv', 'summary.json', 'report.html'].map((file) =>
    join(options.out, file),
  );
  protectInputs([options.truth], [table, summary, page]);
  const evaluation = await scoreFolder(task, options);

  const report = await import('@tomokit/report');
  const { writeFileAtomically } = await import('@tomokit/volume-io/node');
  const json = report.formatSummaryJson(evaluation);
  await writeFileAtomically(table, report.formatCasesCsv(evaluation));
  await writeFileAtomically(summary, json);
  await writeFileAtomically(page, report.renderReport([{ evaluation }]));
  const lines = [report.describeCases(evaluation), ...alignColumns(report.summaryTable(evaluation))];
  return { evaluation, summary: JSON.parse(json) as object, lines };
}

export function evaluateCommand(): Command<[TaskName]> {
  return new Command('evaluate')
    .description('score the results of detect or segment against a reference')
    .addArgument(taskArgument)
    .requiredOption('--truth <dataset>', 'the reference: a CSV manifest or its folder')
    .requiredOption('--pred <folder>', 'the --out of detect or segment')
    .requiredOption('--out <folder>', 'where cases.csv, summary.json and report.html go')
    .addOption(
      new Option(
        '--rule <name>',
        'aneurysm: a hit is within the radius (official, the default) or in the mask (component)',
      ).choices(hitRules),
    )
    .option(
      '--labels <list>',
      "organs: the reference's labels, as in 1=spleen,2=kidneys,3=kidneys (default: as segment numbers them)",
      parseLabelNames,
    )
    .option(
      '--tolerance <mm>',
      'organs: of surface Dice (default: 1)',
      numberWhere((mm) => mm >= 0, '0 or more'),
    )
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit evaluate aneurysm --truth test.csv --pred results --out scores'))
    .action(async (task, options) => {
      const stray = otherTasksOptions[task].find((name) => options[name] !== undefined);
      if (stray) throw new TomokitError('bad-argument', `--${stray} does not apply to evaluate ${task}`);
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
