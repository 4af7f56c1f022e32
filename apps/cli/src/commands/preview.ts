import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Command } from '@commander-js/extra-typings';
import type { TaskName } from '@tomokit/runs/node';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { startBackend } from '../backend.js';
import { datasetHelp, labelsOption, resampleOption, withLabelNames } from '../dataset-options.js';
import {
  backendOption,
  example,
  jsonOption,
  seedOption,
  taskArgument,
  threadsOption,
  wholeNumber,
} from '../options.js';
import { printResult } from '../output.js';
import { outputExists, overwriteOption } from '../overwrite.js';
import { withListeners } from '../progress.js';
import { preferOption } from '../scan-options.js';
import { configOption, fromOption, startPresetOption } from '../training-options.js';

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
    .addOption(overwriteOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit preview aneurysm heads/manifest.csv --preset paper'))
    .action(async (task, dataset, { cases: mostCases, ...given }) => {
      const { previewTraining } = await import('@tomokit/runs/node');
      const options = await withLabelNames({ ...given, mostCases });
      const page = resolve(options.out, `preview-${task}.html`);
      const isOthers =
        existsSync(page) && !/<title>Training (patches|samples)</.test(readFileSync(page, 'utf8'));
      if (isOthers && !options.overwrite) throw outputExists(page);
      await startBackend(options);
      const { html, cases, total } = await withListeners(task, (listeners) =>
        previewTraining(task, dataset, { ...options, ...listeners }),
      );
      await writeFileAtomically(page, html);
      printResult(
        options,
        { page, cases },
        `Drew from ${cases.length} of ${total} cases. Open ${pathToFileURL(page).href}`,
      );
    });
}
