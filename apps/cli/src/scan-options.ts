import { Option } from '@commander-js/extra-typings';
import type { ReadOptions } from '@tomokit/volume-io/node';
import { numberWhere, wholeNumber } from './options.js';

export const scanDescription = 'a NIfTI, NRRD or MetaImage file, or a DICOM folder';

export const preferOption = new Option(
  '--prefer <form>',
  'which places the voxels if a NIfTI file has both (default: sform)',
).choices(['sform', 'qform'] as const);

export const seriesOption = new Option(
  '--series <number>',
  'the DICOM series to read, where there are several',
).argParser(wholeNumber(0));

export const fillOption = new Option(
  '--fill-nan <value>',
  'replace NaN and infinite voxels: 0 suits MR, -1024 CT',
).argParser(numberWhere((value) => Math.abs(value) < 1e38, 'a number'));

/** The options above, as `readVolume` takes them. */
export function readOptions(
  options: Pick<ReadOptions, 'prefer' | 'series'> & { fillNan?: number },
): ReadOptions {
  return { prefer: options.prefer, series: options.series, fillNonFinite: options.fillNan };
}
