import { Command } from '@commander-js/extra-typings';
import { protectInputs } from '@tomokit/runs/node/internal';
import { warning } from '@tomokit/volume/internal';
import { example, jsonOption, wholeNumber } from '../options.js';
import { printFindings, printResult } from '../output.js';
import { overwriteOption, writeVolumes } from '../overwrite.js';
import {
  fillOption,
  preferOption,
  readOptions,
  scanDescription,
  seriesOption,
  volumeOption,
} from '../scan-options.js';

export function convertCommand(): Command<[string, string]> {
  return new Command('convert')
    .description('write a scan in another format, without the free text of its header')
    .argument('<scan>', scanDescription)
    .argument('<out>', 'a name that ends in .nii.gz, .nii, .nrrd, .nhdr, .mha or .mhd')
    .addOption(seriesOption)
    .addOption(volumeOption)
    .addOption(preferOption)
    .addOption(fillOption)
    .option('--layer <number>', 'the layer to take of overlapping segments, from 0', wholeNumber(0))
    .option(
      '--scan <scan>',
      'the scan of a DICOM Segmentation or RT Structure Set (default: the one beside it)',
    )
    .option('--resample', "carry those onto that scan's grid, if they are on another")
    .addOption(overwriteOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit convert dicom-folder scan.nii.gz'))
    .action(async (path, out, options) => {
      const { aboutScan, readWholeScan, shownPath, writtenFiles } =
        await import('@tomokit/volume-io/node/internal');
      const reading = {
        ...readOptions(options),
        layer: options.layer,
        allLayers: options.layer === undefined && /\.seg\.nrrd$/i.test(out),
        scan: options.scan,
        resample: options.resample,
      };
      const outputs = writtenFiles(out);
      const { info, volume, above, files } = await readWholeScan(path, reading);
      await aboutScan(path, () => protectInputs([path, ...files], outputs));
      const { segmentsBeside } = await import('@tomokit/datasets/node/internal');
      const own = info.segments.filter(({ layer }) => above.length > 0 || layer === (options.layer ?? 0));
      const segments = own.length > 0 || info.format === 'DICOM' ? own : await segmentsBeside(path, volume);
      const findings = [...info.findings];
      if (segments.length > 0 && /\.mh[ad]$/i.test(out))
        findings.push(
          warning('names-lost', "MetaImage cannot hold the labels' names: write NIfTI or NRRD to keep them"),
        );
      // With --prefer, the chosen affine is written as both sform and qform, so that every program agrees.
      const written = options.prefer ? { ...volume, source: undefined } : volume;
      await writeVolumes([[out, written, { segments, above }]], options);
      printFindings(await shownPath(path), findings);
      printResult(options, { out, size: volume.size, segments, findings }, [
        `Wrote ${out}: ${volume.size.join(' × ')} voxels`,
        ...segments.map(({ label, name }) => `  ${label} ${name}`),
      ]);
    });
}
