import { Option } from '@commander-js/extra-typings';
import { labelsOption, resampleOption } from './dataset-options.js';
import { slurmOptions } from './jobs.js';
import { backendOption, jsonOption, seedOption, threadsOption, wholeNumber } from './options.js';
import { preferOption } from './scan-options.js';
import {
  configOption,
  epochsOption,
  minutesOption,
  splitFileOption,
  stepsOption,
} from './training-options.js';

/** What `crossval` and `ablate` share. */
export const studyOptions = [
  new Option(
    '--by <column>',
    'also keep together the cases that share this column of the manifest, such as site',
  ),
  splitFileOption,
  configOption,
  epochsOption,
  stepsOption,
  minutesOption,
  new Option(
    '--jobs <count>',
    'how many trainings run at once, sharing the cores (default: 1; on Slurm, all)',
  ).argParser(wholeNumber(1, 1000)),
  ...slurmOptions,
  labelsOption,
  resampleOption,
  preferOption,
  backendOption,
  threadsOption,
  seedOption,
  jsonOption,
] as Option[];
