import { Command } from '@commander-js/extra-typings';
import { example, jsonOption } from '../options.js';
import { alignColumns, printResult } from '../output.js';
import { preferOption, scanDescription, seriesOption, volumeOption } from '../scan-options.js';

const rounded = (value: number) => String(Number(value.toFixed(4)));

export function infoCommand(): Command<[string]> {
  return new Command('info')
    .description("show a scan's geometry, and what is doubtful in its header")
    .argument('<scan>', scanDescription)
    .addOption(seriesOption)
    .addOption(volumeOption)
    .addOption(preferOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit info scan.nii.gz', 'tomokit info dicom-folder'))
    .action(async (path, options) => {
      const { readVolumeInfo, shownNames } = await import('@tomokit/volume-io/node');
      const info = await readVolumeInfo(path, options);
      const { path: file, pseudonym } = await shownNames(path, options);
      const { modality, segments } = info;
      const { format, size, spacingMm, axisCodes, dataType, slope, intercept, placedBy, findings } = info;
      const affine = [0, 4, 8, 12].map((start) => Array.from(info.affine).slice(start, start + 4));
      const fieldOfViewMm = size.map((voxels, axis) => voxels * spacingMm[axis]);
      const scaling = slope === 1 && intercept === 0 ? '' : `, times ${slope} plus ${intercept}`;
      const affineLines = alignColumns(affine.slice(0, 3).map((row) => row.map(rounded)));
      printResult(
        options,
        {
          file,
          pseudonym,
          format,
          modality,
          size,
          spacingMm,
          fieldOfViewMm,
          axisCodes,
          dataType,
          slope,
          intercept,
          placedBy,
          affine,
          segments,
          findings,
        },
        alignColumns([
          ['Format', modality ? `${format}, ${modality}` : format],
          ...(pseudonym ? [['Pseudonym', pseudonym]] : []),
          ['Size', `${size.join(' × ')} voxels`],
          ['Spacing', `${spacingMm.map(rounded).join(' × ')} mm`],
          ['Field of view', `${fieldOfViewMm.map((mm) => mm.toFixed(1)).join(' × ')} mm`],
          ['Axes', axisCodes],
          ['Values', dataType + scaling],
          ['Placed by', placedBy],
          ...affineLines.map((line, row) => [row ? '' : 'Voxel to RAS', line]),
          ...segments.map(({ name, label, layer }, row) => [
            row ? '' : 'Segments',
            `${label} ${name}${layer ? ` (layer ${layer})` : ''}`,
          ]),
          ...findings.map(({ severity, message }) => [severity === 'warning' ? 'Warning' : 'Note', message]),
        ]),
      );
    });
}
