import { Command } from '@commander-js/extra-typings';
import type { CrossValidationResult, TaskName } from '@tomokit/runs/node';
import { TomokitError } from '@tomokit/volume';
import { formatQuantity } from '@tomokit/volume/internal';
import { datasetHelp, withLabelNames } from '../dataset-options.js';
import { type JobChoice, runWork, wordsOf } from '../jobs.js';
import { example, numberWhere, taskArgument, wholeNumber } from '../options.js';
import { alignColumns, printNote, printResult } from '../output.js';
import { studyOptions } from '../study.js';
import { fromOption, startPresetOption } from '../training-options.js';

async function show(result: CrossValidationResult, options: { json?: boolean }): Promise<void> {
  const { summaryTable, tableText } = await import('@tomokit/report/internal');
  const { page, summary, evaluation, notes, model, thresholds } = result;
  const { table, chosen, points = [] } = thresholds ?? {};
  printResult(options, summary, [
    ...notes,
    ...alignColumns(summaryTable(evaluation)),
    ...(table ? ['', table.title, ...alignColumns(tableText(table)), table.note!] : []),
    `Wrote ${page}${model ? ` and ${model.file}` : ''}`,
  ]);
  if (chosen?.found === 0) printNote('warning: within this budget the model finds no aneurysm');
  if (model) return;
  const least = Math.min(...points.map(({ falsePositivesPerCase }) => falsePositivesPerCase));
  throw new TomokitError(
    'bad-input',
    `no threshold gives under ${formatQuantity(least, 2)} false positives per case, so no model was written: raise --max-false-positives`,
  );
}

export function crossvalCommand(): Command<[TaskName, string]> {
  const command = new Command('crossval')
    .description('cross-validate by patient, and join the folds into one model; the same command resumes')
    .addArgument(taskArgument)
    .argument('<dataset>', datasetHelp)
    .requiredOption('--out <folder>', 'where the folds, predictions, report.html and model.safetensors go')
    .option(
      '--folds <count>',
      'as many as there are patients is leave-one-out (default: 5)',
      wholeNumber(2, 1000),
    )
    .option(
      '--max-false-positives <per-case>',
      `aneurysm: the budget that the model's threshold meets out of fold (default: 0.5)`,
      numberWhere((count) => count >= 0, '0 or more'),
    )
    .addOption(startPresetOption)
    .addOption(fromOption);
  for (const option of studyOptions) command.addOption(option);
  return command
    .addHelpText(
      'after',
      example(
        'tomokit crossval aneurysm heads/manifest.csv --out study --jobs 2',
        'tomokit crossval aneurysm heads/manifest.csv --from aneurysm-starter --steps 2000 --out tuned',
        'tomokit crossval organs cts --out study --slurm --sbatch time=4:00:00 --sbatch cpus-per-task=8',
      ),
    )
    .action(async (task, dataset, given) => {
      const { crossValidationWork } = await import('@tomokit/runs/node');
      const options: JobChoice = await withLabelNames(given);
      const create = (more: object) => crossValidationWork(task, dataset, { ...options, ...more });
      await runWork(wordsOf(command), options, create, (result) => show(result, options));
    });
}
