// Each function loads its code when it is first called, so that `segment` never waits for that of training.
import type { Path } from '@tomokit/volume-io/node';
import { checkScans, checkTask, withPaths } from './arguments.js';
import type { CohortResult } from './cohort/cohort.js';
import type { CohortOptions } from './cohort/predict.js';
import type { CohortWorkOptions } from './cohort/work.js';
import type { Work } from './jobs.js';
import type { DetectSettings, SegmentSettings } from './methods/method.js';
import type { TaskName } from './tasks/index.js';

export type { CohortResult } from './cohort/cohort.js';
export type { CaseOutcome, CohortOptions } from './cohort/predict.js';
export type { CohortWorkOptions } from './cohort/work.js';
export type { JobOptions, Submission, Work } from './jobs.js';
export type { Listeners } from './listeners.js';
export type { DetectSettings, SegmentSettings } from './methods/method.js';
export type { ExportOptions } from './tasks/exports.js';
export type { TaskName } from './tasks/index.js';

async function predict(task: TaskName, scans: readonly Path[], options: CohortOptions) {
  const { predictCohort } = await import('./cohort/cohort.js');
  return predictCohort(task, checkScans(scans), withPaths(options, 'model', 'out'));
}

/**
 * Finds aneurysms in scans, folders of scans and data sets, into the folder of `tomokit detect`. A case that is
 * finished there is skipped, and another `threshold` is applied to its saved probabilities.
 */
export const detect = (
  scans: readonly Path[],
  options: CohortOptions & DetectSettings,
): Promise<CohortResult> => predict('aneurysm', scans, options);

/**
 * Labels scans, folders of scans and data sets, into the folder of `tomokit segment`. A case that is finished there
 * is skipped. For a model with channels, a case is the files `NAME_0000`, `NAME_0001` and so on, or one 4D file.
 */
export const segment = (
  scans: readonly Path[],
  options: CohortOptions & SegmentSettings,
): Promise<CohortResult> => predict('organs', scans, options);

/** `detect` or `segment` as jobs of a few scans each. */
export async function cohortWork(
  task: TaskName,
  scans: readonly Path[],
  options: CohortWorkOptions & DetectSettings & SegmentSettings,
): Promise<Work<CohortResult>> {
  const { cohortWork } = await import('./cohort/work.js');
  return cohortWork(checkTask(task), checkScans(scans), withPaths(options, 'model', 'out'));
}
