import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import {
  type ClaimedCase,
  claimResults,
  keepTable,
  recordFile,
  tableIn,
  unfinishedRow,
  updateTable,
} from '@tomokit/datasets/node/internal';
import { TomokitError } from '@tomokit/volume';
import { fileSystemError, lockFolder } from '@tomokit/volume/node/internal';
import { keyFileOf } from '@tomokit/volume-io/node/internal';
import { protectInputs } from '../files.js';
import { countOf, note } from '../listeners.js';
import type { SegmentSettings } from '../methods/method.js';
import { assertExportable } from '../tasks/exports.js';
import type { TaskName } from '../tasks/names.js';
import { type Input, listCases } from './inputs.js';
import {
  type CaseOutcome,
  type CohortOptions,
  type Prediction,
  predictCases,
  preparePrediction,
} from './predict.js';

/** What `detect` and `segment` did. A case that fails does not stop the others, so look at each `status`. */
export interface CohortResult {
  readonly out: string;
  /** The path of `cohort.csv`. */
  readonly table: string;
  readonly cases: CaseOutcome[];
}

interface Cohort extends Prediction {
  readonly cases: readonly Input[];
}

// The dot keeps this apart from the cases' folders: no case's name starts with one.
export const jobsIn = (out: string): string => join(out, '.tasks');

/** Reads the model and lists the cases. It writes nothing. */
export async function listCohort(
  task: TaskName,
  paths: readonly string[],
  options: CohortOptions,
): Promise<Cohort> {
  const { out } = options;
  const prediction = await preparePrediction(task, options);
  const { model, inputs, setup } = prediction;
  const { cases, files } = await listCases(paths, options, setup.channels);
  const [{ isKeyed, image }] = cases;
  // A mistyped path is an error, and must not be recorded as a failed case.
  if (cases.length === 1 && isKeyed && !existsSync(image) && !existsSync(tableIn(out)))
    throw fileSystemError('read', 'the scan', { code: 'ENOENT' });
  if ((options as SegmentSettings).previousStage !== undefined && cases.length > 1)
    throw new TomokitError('bad-argument', `--previous-stage is for one scan, and here are ${cases.length}`);
  await assertExportable(cases, options);
  const names = [...setup.files.always, ...setup.files.asked, recordFile];
  const outputs = cases.flatMap(({ name }) => names.map((file) => join(out, name, file)));
  protectInputs([model.path, ...inputs, ...files], [tableIn(out), ...outputs]);
  return { ...prediction, cases };
}

/** Checks that the run would destroy nothing, and marks new cases `pending`. The folder must be locked. */
export async function claimCohort(
  { cases: listed, model: { sha256 }, setup }: Cohort,
  options: CohortOptions,
  isPending = ({ earlier }: ClaimedCase<Input>) => !earlier,
): Promise<{ cases: ClaimedCase<Input>[]; rowCount: number }> {
  const { task, out, files, options: reading } = setup;
  const claim = { task, files: [...files.always, ...files.asked], reading };
  const { cases, rowCount, renamed } = await claimResults(out, listed, claim);
  if (cases.some(({ isKeyed }) => isKeyed)) {
    const where = `Their paths are in ${basename(keyFileOf(out))}, beside the results: do not share it`;
    note(options, 'pseudonyms', `DICOM scans get pseudonyms. ${where}`);
  }
  if (options.dicom)
    note(options, 'identity', "each case's segmentation.dcm and report.dcm carry the patient's identity");
  if (renamed > 0)
    note(options, 'renamed', `the earlier results of ${countOf(renamed, 'scan')} now have those names`);
  const rows = cases.filter(isPending).map((entry) => unfinishedRow(entry, { task, sha256 }));
  await updateTable(out, rows);
  return { cases, rowCount };
}

/** Queued jobs hold no lock, so Slurm is asked. If that fails, as without Slurm, none is assumed. */
async function refuseWhileQueued(out: string): Promise<void> {
  if (!existsSync(jobsIn(out))) return;
  const { queuedJobs } = await import('@tomokit/experiments/node/internal');
  const queued = await queuedJobs(out).catch(() => []);
  if (queued.length === 0) return;
  const message = `Slurm jobs are working here (${queued.join(', ')}): let them finish, or cancel them`;
  throw new TomokitError('bad-argument', message, { file: out });
}

/** Runs a model on scans and data sets, as the only run in its folder. */
export async function predictCohort(
  task: TaskName,
  paths: readonly string[],
  options: CohortOptions,
): Promise<CohortResult> {
  const { out, signal } = options;
  await refuseWhileQueued(out);
  const cohort = await listCohort(task, paths, options);
  const lock = await lockFolder(out, { signal });
  try {
    const { cases, rowCount } = await claimCohort(cohort, options);
    const table = keepTable(out, cases, rowCount);
    const expectChange = (name: string) => (lock.check(), table.expectChange(name));
    const outcomes = await predictCases(cases, cohort, options, { ...table, expectChange }).finally(
      table.flush,
    );
    return { out, table: tableIn(out), cases: outcomes };
  } finally {
    await lock.release();
  }
}
