import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Option } from '@commander-js/extra-typings';
import type { RowChange, RunCase } from '@tomokit/datasets/node/internal';
import { TomokitError } from '@tomokit/volume';
import { lockFolder } from '@tomokit/volume/node/internal';
import { type BackendChoice, startBackend } from '../backend.js';
import { claimCohort, listCohort } from '../cohort/claim.js';
import { listCases } from '../cohort/inputs.js';
import { type CaseOutcome, reportCohort } from '../cohort/outcomes.js';
import type { CohortOptions, Pipeline } from '../cohort/pipeline.js';
import { type CohortShare, predictCohort, predictShare } from '../cohort/predict.js';
import { readModel } from '../models.js';
import { wholeNumber } from '../options.js';
import { printNote } from '../output.js';
import { readOptions } from '../scan-options.js';
import { type TaskChoice, slurmOptions } from './options.js';
import { type Work, runWork, whyUnfinished } from './run.js';

export const cohortSlurmOptions = [
  ...slurmOptions,
  new Option('--scans-per-task <count>', 'with --slurm (default: 10)').argParser(wholeNumber(1)),
] as Option[];

type Options = CohortOptions & BackendChoice & TaskChoice & { readonly scansPerTask?: number };

/** Slurm's usual limit on an array. */
const mostTasks = 1000;

/** The names of each task's cases, fixed at submission, since the folder of scans may change while jobs wait. */
type Shares = Record<string, string[]>;

// No case's name starts with a dot.
const tasksIn = (out: string): string => join(out, '.tasks');

/** The cases of these names, as they are now. The key spares reading every DICOM folder's headers in every task. */
async function casesNamed(names: readonly string[], paths: readonly string[], options: Options) {
  const { keyFileOf, readKey } = await import('@tomokit/volume-io/node/internal');
  const { folderKey } = await import('@tomokit/datasets/node/internal');
  const key = await readKey(keyFileOf(options.out));
  const listed = names.every((name) => key.has(name))
    ? []
    : (await listCases(paths, readOptions(options))).cases;
  const byName = new Map(listed.map((entry) => [folderKey(entry.name), entry]));
  return names.flatMap((name): RunCase | [] => {
    const [image, entry] = [key.get(name), byName.get(folderKey(name))];
    return entry ? { ...entry, name } : image ? { name, image, input: name } : [];
  });
}

function cohortWork(
  paths: readonly string[],
  pipeline: Pipeline<string>,
  options: Options,
  words: string[],
): Work {
  const { out } = options;
  const folder = tasksIn(out);
  const records = () => import('@tomokit/experiments/node/internal');
  const results = () => import('@tomokit/datasets/node/internal');
  const readShares = async () => (await (await records()).readTaskRecord<Shares>(folder, 'plan')).result!;
  return {
    words,
    folder,
    async plan() {
      const { unfinishedRow, updateTable } = await results();
      const cohort = await listCohort(paths, pipeline, options);
      const { cases } = await claimCohort(cohort, pipeline, options);
      await updateTable(
        out,
        cases.map((entry) => unfinishedRow(entry, cohort.model)),
      );
      const size = Math.max(options.scansPerTask ?? 10, Math.ceil(cases.length / mostTasks));
      const shares: Shares = {};
      cases.forEach(({ name }, i) => (shares[`part${Math.floor(i / size) + 1}`] ??= []).push(name));
      await (await records()).writeTaskRecord(folder, 'plan', { result: shares });
      return Object.keys(shares);
    },
    async run(task, signal) {
      await startBackend(options);
      const cases = await casesNamed((await readShares())[task], paths, options);
      const model = await readModel(options.model, pipeline.task);
      return predictShare(cases, pipeline, model, { ...options, signal });
    },
    async gather() {
      const { readTaskRecord } = await records();
      const { updateTable } = await results();
      const changes: RowChange[] = [];
      const outcomes: CaseOutcome[] = [];
      for (const [task, names] of Object.entries(await readShares())) {
        const { result, error } = await readTaskRecord<CohortShare>(folder, task);
        const why = result
          ? 'its scan is gone'
          : `task ${task} did not finish: ${whyUnfinished(folder, task, error)}`;
        for (const name of names) {
          const isOwn = (one: { case: string }) => one.case === name;
          const [row, lost] = [
            result?.rows.find(isOwn),
            { case: name, status: 'failed', error: why } as const,
          ];
          // The plan has emptied the row, and given it the input that its earlier results are of.
          changes.push({
            row: row?.status === 'ok' ? row : { ...lost, error: row?.error ?? why },
            isPartial: true,
          });
          outcomes.push(result?.outcomes.find(isOwn) ?? lost);
        }
      }
      const lock = await lockFolder(out);
      await updateTable(out, changes).finally(() => lock.release());
      for (const { case: name, error } of outcomes)
        if (error && outcomes.length > 1) printNote(`error: ${name}: ${error}`);
      reportCohort(outcomes, options);
    },
  };
}

/** Jobs hold no lock while they wait. A machine without Slurm has none. */
async function refuseWhileQueued(out: string): Promise<void> {
  if (!existsSync(tasksIn(out))) return;
  const { queuedJobs } = await import('@tomokit/experiments/node/internal');
  const queued = await queuedJobs(out).catch(() => []);
  if (queued.length === 0) return;
  const message = `Slurm jobs are working here (${queued.join(', ')}): let them finish, or cancel them`;
  throw new TomokitError('bad-argument', message, { file: out });
}

/** The action of `detect` and `segment`: in this process, or on Slurm. */
export async function runCohort(
  paths: readonly string[],
  pipeline: Pipeline<string>,
  options: Options,
  words: string[],
): Promise<void> {
  if (options.slurm) return runWork(cohortWork(paths, pipeline, options, words), options);
  await refuseWhileQueued(options.out);
  await startBackend(options);
  reportCohort(await predictCohort(paths, pipeline, options), options);
}
