import { basename } from 'node:path';
import { Command } from '@commander-js/extra-typings';
import { countOf } from '@tomokit/runs/node/internal';
import { TomokitError } from '@tomokit/volume';
import { example, jsonOption } from '../options.js';
import { printFindings, printNote, printResult } from '../output.js';
import { withProgress } from '../progress.js';
import { seriesOption } from '../scan-options.js';

export function indexCommand(): Command<[string]> {
  return new Command('index')
    .description('make a manifest of a DICOM export, with one series a study and pseudonymous names')
    .argument('<folder>', 'DICOM files, in any arrangement')
    .requiredOption('--out <csv>', 'the manifest')
    .option('--modality <code>', 'take only series of this modality, such as CT or MR')
    .option('--description <words...>', 'take only series whose description holds one of these')
    .option('--label-description <words...>', 'likewise for Segmentations and RT Structure Sets')
    .addOption(seriesOption)
    .addOption(jsonOption)
    .addHelpText(
      'after',
      example(
        'tomokit index export --out manifest.csv',
        'tomokit index export --out venous.csv --description venous portal',
      ),
    )
    .action(async (folder, options) => {
      const { indexDicom } = await import('@tomokit/datasets/node');
      const {
        out,
        modality,
        description: descriptions,
        labelDescription: labelDescriptions,
        series,
      } = options;
      const { cases, refused, key } = await withProgress('indexing', (progress) =>
        indexDicom(folder, out, { modality, descriptions, labelDescriptions, series, ...progress }),
      );
      for (const { name, findings } of cases) printFindings(name, findings);
      for (const { name, patient, reason } of refused) printNote(`refused: ${name} of ${patient}: ${reason}`);
      // Paths are left out of the output, since the folders above a series list may name a patient.
      const shown = cases.map(({ name, patient, series, label, annotation, findings }) => ({
        name,
        patient,
        series,
        labelled: Boolean(label ?? annotation),
        findings,
      }));
      printResult(options, { out, key: basename(key), cases: shown, refused }, [
        ...shown.map(
          ({ name, patient, series, labelled }) =>
            `${name}  ${patient}  ${series}${labelled ? ', with labels' : ''}`,
        ),
        cases.length ? `Wrote ${out}: ${countOf(cases.length, 'case')}` : 'Wrote no manifest',
        `The pseudonyms' paths are in ${basename(key)}: do not share it`,
      ]);
      if (refused.length === 0) return;
      throw new TomokitError(
        'bad-input',
        `${refused.length} of ${refused.length + cases.length} studies gave no case; where several series fit, choose with --description, --modality or --series`,
      );
    });
}
