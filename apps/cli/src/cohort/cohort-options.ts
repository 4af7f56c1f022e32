import type { Option } from '@commander-js/extra-typings';
import { jsonOption, threadsOption } from '../options.js';
import { fillOption, preferOption, seriesOption } from '../scan-options.js';
import { cohortSlurmOptions } from '../tasks/cohort-work.js';

/** What `detect` and `segment` both take after their own options. */
export const cohortOptions = [
  ...[threadsOption, preferOption, seriesOption, fillOption, jsonOption],
  ...cohortSlurmOptions,
] as Option[];
