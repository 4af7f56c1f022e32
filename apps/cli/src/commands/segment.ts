import { Command } from '@commander-js/extra-typings';
import { allowOption, cohortOptions, runCohort } from '../cohort.js';
import { wordsOf } from '../jobs.js';
import { addNnunetOptions, structuresOption } from '../model-options.js';
import { backendOption, example, modelHelp, numberWhere, scansArgument, seedOption } from '../options.js';

export function segmentCommand(): Command<[string[]]> {
  const command = new Command('segment')
    .description("label scans with a segmentation model: ours, an nnU-Net or TotalSegmentator's")
    .addArgument(scansArgument)
    .requiredOption('--model <model>', modelHelp('organs-starter'))
    .requiredOption('--out <folder>', 'where cohort.csv and a folder for each case go')
    .option(
      '--spacing <mm>',
      "label cubic voxels of this side (default: the scan's own)",
      numberWhere((mm) => mm > 0, 'above 0'),
    )
    .option('--dense', 'query the network at every voxel, instead of coarse to fine')
    .option('--seg-nrrd', 'also write labels.seg.nrrd, for 3D Slicer')
    .addOption(structuresOption)
    .option('--probabilities', "of an nnU-Net: also write each label's probability")
    .option(
      '--previous-stage <file>',
      "of a cascade, for one scan: labels to take in place of its first stage's",
    )
    .addOption(seedOption)
    .addOption(allowOption)
    .addOption(backendOption);
  for (const option of cohortOptions) command.addOption(option);
  addNnunetOptions(command);
  return command
    .addHelpText('after', example('tomokit segment ct.nii.gz --model organs-starter --out results'))
    .action((scans, { spacing: spacingMm, ...options }) =>
      runCohort('organs', scans, { ...options, spacingMm }, wordsOf(command)),
    );
}
