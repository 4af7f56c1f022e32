import { Option } from '@commander-js/extra-typings';
import { presetOption } from '../options.js';

/** Without a default, so that `--from` can tell whether it was given. */
export const startPresetOption = new Option(
  '--preset <name>',
  `${presetOption.description} (default: default, or that of --from)`,
);

export const configOption = new Option(
  '--config <file>',
  'YAML or JSON with the settings that differ from the preset; `tomokit model config` lists them',
);

export const fromOption = new Option('--from <model>', 'a model file to fine-tune');
