import { Option } from '@commander-js/extra-typings';
import type { BackendChoice } from '../backend.js';
import { type ReferenceOptions, labelsOption, resampleOption } from '../cohort/dataset-options.js';
import { configOption, epochsOption, splitFileOption, stepsOption } from '../cohort/training-options.js';
import { backendOption, jsonOption, seedOption, threadsOption, wholeNumber } from '../options.js';
import { type TaskChoice, slurmOptions } from '../tasks/options.js';

export interface StudyOptions extends TaskChoice, BackendChoice, ReferenceOptions {
  readonly preset?: string;
  readonly config?: string;
  readonly from?: string;
  readonly steps?: number;
  readonly epochs?: number;
  readonly folds?: number | 'default';
  readonly by?: string;
  readonly splitFile?: string;
  readonly seed: number;
}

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
  new Option(
    '--jobs <count>',
    'how many trainings run at once, sharing the cores (default: 1; on Slurm, all)',
  ).argParser(wholeNumber(1, 1000)),
  ...slurmOptions,
  labelsOption,
  resampleOption,
  backendOption,
  threadsOption,
  seedOption,
  jsonOption,
] as Option[];
