// The options that only nnU-Net's and TotalSegmentator's models take.
import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';

const list = (text: string): string[] => text.split(/[,;\s]+/).filter(Boolean);
const names = (text: string): string[] => text.split(/[,;]/).flatMap((name) => name.trim() || []);

export const structuresOption = new Option(
  '--structures <names>',
  'only these labels, such as liver,spleen, and only the work that they need',
).argParser(names);

/** With `labels`, it also adds the options that apply only to a label map. */
export function addNnunetOptions(command: CommandUnknownOpts, { labels = true } = {}): void {
  const options = [
    new Option('--folds <list>', 'only these, such as 0,1 or all (default: every numbered fold)').argParser(
      list,
    ),
    new Option('--no-mirror', 'leave out the mirrored passes, up to 7/8 of the work'),
    new Option(
      '--axes <codes>',
      'how the training scans were stored, such as LPS; scans are turned to match',
    ),
    new Option('--configuration <name>', 'among several in a folder or zip, such as 3d_fullres'),
    new Option('--checkpoint <name>', 'the file in each fold (default: checkpoint_final.pth)'),
    ...(labels
      ? [new Option('--postprocessing [file]', "apply a postprocessing.pkl (default: the model's)")]
      : []),
  ];
  for (const option of options) command.addOption(option.helpGroup('For nnU-Net models:'));
}
