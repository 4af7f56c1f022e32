import { Command } from '@commander-js/extra-typings';
import { assertAllDone, countOf } from '@tomokit/runs/node/internal';
import { resampleOption, labelsOption, withLabelNames } from '../dataset-options.js';
import { example, jsonOption } from '../options.js';
import { printResult } from '../output.js';
import { overwriteOption } from '../overwrite.js';
import { withListeners } from '../progress.js';
import {
  fillOption,
  preferOption,
  readOptions,
  scanDescription,
  seriesOption,
  volumeOption,
} from '../scan-options.js';

export function measureCommand(): Command<[string, string | undefined]> {
  return new Command('measure')
    .description('measure your own labels, or the aneurysms that you have marked')
    .argument('<scan>', `${scanDescription}; or, alone, a data set`)
    .argument('[file]', "the scan's label map, or its aneurysms' necks and domes")
    .option('--out <file>', 'where the CSV table goes (default: it is printed)')
    .option('--outlines <folder>', "also write each case's end points for 3D Slicer, and its sacs")
    .addOption(labelsOption)
    .addOption(resampleOption)
    .addOption(preferOption)
    .addOption(seriesOption)
    .addOption(volumeOption)
    .addOption(fillOption)
    .addOption(overwriteOption)
    .addOption(jsonOption)
    .addHelpText(
      'after',
      example(
        'tomokit measure ct.nii.gz labels.nii.gz',
        'tomokit measure tof.nii.gz aneurysms.mrk.json --outlines outlines',
        'tomokit measure cohort --out measurements.csv',
      ),
    )
    .action(async (scan, file, options) => {
      const { measure } = await import('@tomokit/runs/node');
      const settings = { ...(await withLabelNames(options)), ...readOptions(options), file };
      const { rows, csv, cases } = await withListeners('measure', (listeners) =>
        measure(scan, { ...settings, ...listeners }),
      );
      const { out } = options;
      const wrote = `Wrote ${out}: ${countOf(rows.length, 'row')} for ${countOf(cases.length, 'case')}`;
      printResult(options, { out, rows }, out === undefined ? csv.trimEnd() : wrote);
      assertAllDone(cases);
    });
}
