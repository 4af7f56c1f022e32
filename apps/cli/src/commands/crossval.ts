import { Command } from '@commander-js/extra-typings';
import { TomokitError } from '@tomokit/volume';
import { datasetHelp } from '../cohort/dataset-options.js';
import { fromOption, startPresetOption } from '../cohort/training-options.js';
import { type TaskName, example, numberWhere, taskArgument, wholeNumber } from '../options.js';
import { withProgress } from '../progress.js';
import { gatherCrossval } from '../study/crossval-results.js';
import { type StudyOptions, studyOptions } from '../study/options.js';
import { type Plan, casesNamed } from '../study/plan.js';
import { studyWork } from '../study/work.js';
import { wordsOf } from '../tasks/options.js';
import { runWork } from '../tasks/run.js';

const defaultBudget = 0.5;

/** The members of an ensemble must learn the same organs. */
async function checkOrgans(plan: Plan): Promise<void> {
  if (plan.task !== 'organs') return;
  const { listOrgans } = await import('@tomokit/datasets/node');
  const lists = new Set<string>();
  for (const { train } of plan.folds) lists.add((await listOrgans(casesNamed(plan, train))).join(', '));
  if (lists.size === 1) return;
  const message = `the folds would learn different organs (${[...lists].join('; ')}): name the same ones for every case, as --labels does`;
  throw new TomokitError('bad-input', message);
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
      `aneurysm: the budget that the model's threshold meets out of fold (default: ${defaultBudget})`,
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
    .action((task, dataset, { maxFalsePositives, ...given }) => {
      if (task === 'organs' && maxFalsePositives !== undefined)
        throw new TomokitError('bad-argument', '--max-false-positives does not apply to the task organs');
      const options = { folds: 'default', ...given } as StudyOptions;
      const { preset, config, from, seed } = options;
      const variants = [{ name: '', description: '', choice: { preset, config, from } }];
      const work = studyWork(
        { command: 'crossval', task, dataset, variants, seeds: [seed], options },
        wordsOf(command),
        {
          check: checkOrgans,
          gather: (plan) =>
            withProgress('scoring', (progress) =>
              gatherCrossval(plan, maxFalsePositives ?? defaultBudget, progress),
            ),
        },
      );
      return runWork(work, options);
    });
}
