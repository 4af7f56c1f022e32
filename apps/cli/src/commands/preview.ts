import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Command } from '@commander-js/extra-typings';
import { startBackend } from '../backend.js';
import { datasetHelp, labelsOption, resampleOption } from '../cohort/dataset-options.js';
import { createTrainer } from '../cohort/trainers.js';
import { checkCases, chooseTrainingCases, fewOf } from '../cohort/training-cases.js';
import { configOption, fromOption, startPresetOption } from '../cohort/training-options.js';
import {
  type TaskName,
  backendOption,
  example,
  jsonOption,
  seedOption,
  taskArgument,
  threadsOption,
  wholeNumber,
} from '../options.js';
import { printResult } from '../output.js';
import { withProgress } from '../progress.js';
import { preferOption } from '../scan-options.js';

export function previewCommand(): Command<[TaskName, string]> {
  return new Command('preview')
    .description('show what the network will see in training')
    .addArgument(taskArgument)
    .argument('<dataset>', datasetHelp)
    .option('--out <folder>', 'where preview-TASK.html goes', '.')
    .addOption(startPresetOption)
    .addOption(configOption)
    .addOption(fromOption)
    .option('--cases <count>', 'how many of the training cases to draw from', wholeNumber(1), 6)
    .option(
      '--count <count>',
      'how many pictures (default: 32 for aneurysm, 6 for organs)',
      wholeNumber(1, 500),
    )
    .addOption(labelsOption)
    .addOption(resampleOption)
    .addOption(preferOption)
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(seedOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit preview aneurysm heads/manifest.csv --preset paper'))
    .action(async (task, dataset, { cases: most, ...options }) => {
      const { writeFileAtomically } = await import('@tomokit/volume/node/internal');
      await startBackend(options);
      const trainer = await createTrainer(task, options);
      const { cases } = await chooseTrainingCases(dataset, trainer, options);
      const page = resolve(join(options.out, `preview-${task}.html`));
      const shown = await withProgress(task, async (progress) => {
        const few = fewOf(await checkCases(cases, trainer, progress), most);
        const { seed, count } = options;
        await writeFileAtomically(page, await trainer.preview(few, { seed, count, ...progress }));
        return few.map(({ name }) => name);
      });
      const line = `Drew from ${shown.length} of ${cases.length} cases. Open ${pathToFileURL(page).href}`;
      printResult(options, { page, cases: shown }, line);
    });
}
