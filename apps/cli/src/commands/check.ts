import { Command, Option } from '@commander-js/extra-typings';
import { countOf } from '@tomokit/runs/node/internal';
import { TomokitError } from '@tomokit/volume';
import { startBackend } from '../backend.js';
import { datasetHelp, labelsOption, resampleOption, withLabelNames } from '../dataset-options.js';
import { backendOption, example, jsonOption, taskNames, threadsOption } from '../options.js';
import { printResult } from '../output.js';
import { withListeners } from '../progress.js';
import { preferOption } from '../scan-options.js';
import { configOption, fromOption, startPresetOption } from '../training-options.js';

export function checkCommand(): Command<[string]> {
  return new Command('check')
    .description('list every problem of a cohort, in one pass')
    .argument('<dataset>', datasetHelp)
    .option('--out <folder>', 'where problems.csv, check.html and an overlay of each case go')
    .addOption(
      new Option('--task <name>', 'what to check for (default: what the cohort has references for)').choices(
        taskNames,
      ),
    )
    .addOption(startPresetOption)
    .addOption(configOption)
    .addOption(fromOption)
    .addOption(labelsOption)
    .addOption(resampleOption)
    .addOption(preferOption)
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit check cohort --out checked'))
    .action(async (dataset, options) => {
      const { check } = await import('@tomokit/runs/node');
      const settings = { ...(await withLabelNames(options)), startBackend: () => startBackend(options) };
      const { layout, cases, organs, aneurysms, problems, lines, page } = await withListeners(
        'checking',
        (listeners) => check(dataset, { ...settings, ...listeners }),
      );
      printResult(options, { layout, cases: cases.length, organs, aneurysms, problems, page }, [
        ...lines,
        page ? `Wrote ${page}` : 'Add --out FOLDER for an overlay of each case.',
      ]);
      const errors = problems.filter(({ severity }) => severity === 'error').length;
      if (errors > 0)
        throw new TomokitError('bad-input', `the cohort has ${countOf(errors, 'error')}`, { file: dataset });
    });
}
