import { type RowChange, folderKey, tableIn, updateTable } from '@tomokit/datasets/node/internal';
import { readJobRecord, writeJobRecord } from '@tomokit/experiments/node/internal';
import { lockFolder } from '@tomokit/volume/node/internal';
import { keyFileOf, readKey } from '@tomokit/volume-io/node/internal';
import { type JobOptions, type Work, createWork, readJob } from '../jobs.js';
import type { BackendOptions } from '../listeners.js';
import type { TaskName } from '../tasks/names.js';
import { type CohortResult, claimCohort, jobsIn, listCohort } from './cohort.js';
import { type Input, listCases } from './inputs.js';
import {
  type CaseOutcome,
  type CohortOptions,
  type CohortShare,
  predictShare,
  preparePrediction,
} from './predict.js';

/** The options of `cohortWork`, besides those of `detect` or `segment`. */
export interface CohortWorkOptions extends CohortOptions, JobOptions, BackendOptions {
  /** The number of scans in each job. Default 10; raised where there would be over 1000 jobs. */
  readonly scansPerJob?: number;
}

/** Slurm's usual limit on the size of a job array. */
const mostJobs = 1000;

/** The names of each job's cases, fixed at the start, since the folder of scans may change while jobs wait. */
type Shares = Record<string, string[]>;

export function cohortWork(
  task: TaskName,
  paths: readonly string[],
  options: CohortWorkOptions,
): Work<CohortResult> {
  const { out, scansPerJob = 10 } = options;
  const folder = jobsIn(out);
  const readShares = async () => (await readJobRecord<Shares>(folder, 'plan')).result!;

  /** Looks up cases by name. Paths in the pseudonym key file save each job reading all DICOM headers. */
  async function casesNamed(names: readonly string[], channels?: readonly string[]) {
    const key = await readKey(keyFileOf(out));
    const listed = names.every((name) => key.has(name))
      ? []
      : (await listCases(paths, options, channels)).cases;
    const byName = new Map(listed.map((entry) => [folderKey(entry.name), entry]));
    return names.flatMap((name): Input | [] => {
      const [image, entry] = [key.get(name), byName.get(folderKey(name))];
      return entry ? { ...entry, name } : image ? { name, image, input: name } : [];
    });
  }

  return createWork(folder, options, {
    async plan() {
      const { cases } = await claimCohort(await listCohort(task, paths, options), options, () => true);
      const size = Math.max(scansPerJob, Math.ceil(cases.length / mostJobs));
      const shares: Shares = {};
      cases.forEach(({ name }, i) => (shares[`part${Math.floor(i / size) + 1}`] ??= []).push(name));
      await writeJobRecord(folder, 'plan', { result: shares });
      return Object.keys(shares);
    },
    async run(job) {
      await options.startBackend?.();
      const prediction = await preparePrediction(task, options);
      return predictShare(
        await casesNamed((await readShares())[job], prediction.setup.channels),
        prediction,
        options,
      );
    },
    async gather(isLocked) {
      const changes: RowChange[] = [];
      const cases: CaseOutcome[] = [];
      for (const [job, names] of Object.entries(await readShares())) {
        const share = await readJob<CohortShare>(folder, job);
        const { rows = [], outcomes = [] } = typeof share === 'string' ? {} : share;
        const error = typeof share === 'string' ? `task ${job} did not finish: ${share}` : 'its scan is gone';
        for (const name of names) {
          const row = rows.find((one) => one.case === name);
          const lost = { case: name, status: 'failed', error } as const;
          // Planning has already emptied the row and set its `input`, which a failure must not change.
          changes.push({
            row: row?.status === 'ok' ? row : { ...lost, error: row?.error ?? error },
            isPartial: true,
          });
          cases.push(outcomes.find((one) => one.case === name) ?? lost);
        }
      }
      const lock = isLocked ? undefined : await lockFolder(out);
      await updateTable(out, changes).finally(() => lock?.release());
      cases.forEach((outcome, i) => options.onCase?.(outcome, { done: i + 1, total: cases.length }));
      return { out, table: tableIn(out), cases };
    },
  });
}
