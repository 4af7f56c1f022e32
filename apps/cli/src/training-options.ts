import { Option } from '@commander-js/extra-typings';
import { modelHelp, numberWhere, presetOption, wholeNumber } from './options.js';

/** Without a default, so that `--from` can tell whether it was given. */
export const startPresetOption = new Option(
  '--preset <name>',
  `${presetOption.description} (default: default, or that of --from)`,
);

export const configOption = new Option(
  '--config <file>',
  'YAML or JSON with the settings that differ from the preset; `tomokit model config` lists them',
);

export const fromOption = new Option('--from <model>', `fine-tune ${modelHelp('organs-starter')}`);

export const epochsOption = new Option('--epochs <count>', "how long a training is (default: the preset's)")
  .argParser(wholeNumber(1))
  .conflicts('steps');

export const stepsOption = new Option('--steps <count>', 'the same, in updates').argParser(wholeNumber(1));

export const splitFileOption = new Option(
  '--split-file <file>',
  "a study's split.json, nnU-Net's splits_final.json, or a table with case and split or fold",
).conflicts('folds');

export const minutesOption = new Option(
  '--minutes <time>',
  'segmentation: size the network and the run to this time on this machine',
)
  .argParser(numberWhere((minutes) => minutes > 0, 'above 0'))
  .conflicts(['steps', 'epochs']);
