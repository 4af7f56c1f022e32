import { join } from 'node:path';
import { Command, Option } from '@commander-js/extra-typings';
import { assertAllPredicted } from '@tomokit/runs/node/internal';
import { datasetHelp } from '../dataset-options.js';
import { example, jsonOption, taskNames } from '../options.js';
import { alignColumns, printResult } from '../output.js';
import { withListeners } from '../progress.js';
import { scoringOf, scoringOptions } from '../scoring-options.js';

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
    .action(async (a, b, options) => {
      const { compare } = await import('@tomokit/runs/node');
      const wording = await import('@tomokit/report/internal');
      const scoring = await scoringOf(options);
      const { comparison, names, summary } = await withListeners('comparing', (listeners) =>
        compare(a, b, { ...scoring, ...listeners }),
      );
      const sides = [comparison.a, comparison.b];
      printResult(options, summary, [
        ...sides.flatMap((side, i) => wording.cautionsOf(side).map((line) => `${'AB'[i]}: ${line}`)),
        ...wording.describeComparison(comparison, names),
        ...alignColumns(wording.tableText(wording.comparisonTable(comparison))),
        ...wording.comparisonPolicy(comparison),
        options.out === undefined
          ? 'Give --out for CSV, JSON and HTML files.'
          : `Wrote ${join(options.out, 'report.html')}`,
      ]);
      assertAllPredicted(...sides);
    });
}
