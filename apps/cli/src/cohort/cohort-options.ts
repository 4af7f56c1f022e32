import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { allowableCodes } from '@tomokit/volume/internal';
import { jsonOption, threadsOption } from '../options.js';
import { fillOption, preferOption, seriesOption, volumeOption } from '../scan-options.js';
import { cohortSlurmOptions } from '../tasks/cohort-work.js';

export const allowOption = new Option(
  '--allow <codes>',
  'run on scans that would fail for these findings, which the error names; separate them by commas',
).argParser((text, earlier: string[] = []) => {
  const codes = text.split(',').map((code) => code.trim());
  if (codes.every((code) => allowableCodes.includes(code))) return [...earlier, ...codes];
  throw new InvalidArgumentError(`Choose from ${allowableCodes.join(', ')}.`);
});

/** What `detect` and `segment` both take after their own options. */
export const cohortOptions = [
  ...[threadsOption, preferOption, seriesOption, volumeOption, fillOption, jsonOption],
  ...cohortSlurmOptions,
] as Option[];
