import { Option } from '@commander-js/extra-typings';
import type { ReadOptions } from '@tomokit/volume-io/node';
import { numberWhere, wholeNumber } from './options.js';

export const scanDescription = 'a NIfTI, NRRD or MetaImage file, or a DICOM folder';

export const preferOption = new Option(
  '--prefer <form>',
  'what to believe where a NIfTI header contradicts itself',
).choices(['sform', 'qform', 'pixdim'] as const);

export const seriesOption = new Option(
  '--series <number>',
  'the DICOM series to read, where there are several',
).argParser(wholeNumber(0));

export const volumeOption = new Option(
  '--volume <number>',
  'the volume to read of a 4D file, or of a DICOM series that holds several, from 0',
).argParser(wholeNumber(0));

export const fillOption = new Option(
  '--fill-nan <value>',
  'replace NaN and infinite voxels: 0 suits MR, -1024 CT',
).argParser(numberWhere((value) => Math.abs(value) < 1e38, 'a number'));

/** The options above, as `readVolume` takes them. */
export function readOptions(
  options: Pick<ReadOptions, 'prefer' | 'series' | 'volume'> & { fillNan?: number },
): ReadOptions {
  const { prefer, series, volume, fillNan } = options;
  return { prefer, series, volume, fillNonFinite: fillNan };
}
