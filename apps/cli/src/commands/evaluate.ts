import { Command } from '@commander-js/extra-typings';
import type { Evaluation } from '@tomokit/experiments';
import type { TaskName } from '@tomokit/runs/node';
import { assertAllPredicted } from '@tomokit/runs/node/internal';
import { datasetHelp } from '../dataset-options.js';
import { example, jsonOption, taskArgument, wholeNumber } from '../options.js';
import { alignColumns, printFindings, printResult } from '../output.js';
import { withListeners } from '../progress.js';
import { scoringOf, scoringOptions } from '../scoring-options.js';

/** The summary for a terminal. */
export async function describeEvaluation(evaluation: Evaluation): Promise<string[]> {
  const wording = await import('@tomokit/report/internal');
  return [
    ...wording.cautionsOf(evaluation),
    ...wording.describeModels(evaluation),
    wording.describeCases(evaluation),
    ...alignColumns(wording.summaryTable(evaluation)),
    ...wording.groupTables(evaluation).flatMap((table) => ['', ...alignColumns(table), '']),
    ...wording.policyOf(evaluation),
  ];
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
      const { evaluate } = await import('@tomokit/runs/node');
      const scoring = await scoringOf(options);
      const { evaluation, summary, page } = await withListeners('scoring', (listeners) =>
        evaluate(task, { ...scoring, ...listeners }),
      );
      for (const { name, findings } of evaluation.cases) printFindings(name, findings);
      printResult(options, summary, [...(await describeEvaluation(evaluation)), `Wrote ${page}`]);
      assertAllPredicted(evaluation);
    });
}
