import { Command, Option } from '@commander-js/extra-typings';
import { allowOption, cohortOptions, runCohort } from '../cohort.js';
import { wordsOf } from '../jobs.js';
import { addNnunetOptions } from '../model-options.js';
import { backendOption, example, modelHelp, numberWhere, scansArgument } from '../options.js';

export function detectCommand(): Command<[string[]]> {
  const command = new Command('detect')
    .description('find aneurysms in time-of-flight MR angiograms')
    .addArgument(scansArgument)
    .requiredOption('--model <model>', modelHelp('aneurysm-starter'))
    .requiredOption('--out <folder>', 'where cohort.csv and a folder for each case go')
    .option(
      '--threshold <probability>',
      "from which a voxel counts (default: the model's)",
      numberWhere((p) => p > 0 && p <= 1, 'above 0 and at most 1'),
    )
    .option('--all-tiles', 'also run the tiles that hold nothing as bright as blood')
    .option('--no-skullstrip', 'search the whole scan')
    .addOption(
      new Option(
        '--mask <file>',
        "your own brain mask, on the scan's grid, in place of the skull strip",
      ).conflicts('skullstrip'),
    )
    .addOption(allowOption)
    .addOption(backendOption);
  for (const option of cohortOptions) command.addOption(option);
  addNnunetOptions(command, { labels: false });
  return command
    .addHelpText('after', example('tomokit detect tof.nii.gz --model aneurysm-starter --out results'))
    .action((scans, { skullstrip: skullStrip, ...options }) =>
      runCohort('aneurysm', scans, { ...options, skullStrip }, wordsOf(command)),
    );
}
