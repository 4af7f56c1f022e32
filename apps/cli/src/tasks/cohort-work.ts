import { join } from 'node:path';
import { Option } from '@commander-js/extra-typings';
import type { Cell } from '@tomokit/annotations';
import { type BackendChoice, startBackend } from '../backend.js';
import { readRecord } from '../cohort/case-folder.js';
import { claimCohort } from '../cohort/claim.js';
import { folderKey, listCases } from '../cohort/inputs.js';
import {
  type CaseOutcome,
  type CohortOptions,
  type CohortShare,
  type Pipeline,
  predictCohort,
  predictShare,
  reportCohort,
  rowOf,
} from '../cohort/predict.js';
import { readCohortTable, tableIn, writeCohortTable } from '../cohort/table.js';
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

function cohortWork(
  paths: readonly string[],
  pipeline: Pipeline<string>,
  options: Options,
  words: string[],
): Work {
  // No case's name starts with a dot.
  const folder = join(options.out, '.tasks');
  const table = tableIn(options.out);
  const records = () => import('@tomokit/experiments/node/internal');
  const readShares = async () => (await (await records()).readTaskRecord<Shares>(folder, 'plan')).result!;
  /** A case keeps its earlier results until its task runs, and `evaluate` must still know them as trained on. */
  async function marksOf(name: string): Promise<Record<string, Cell>> {
    const mark = (await readRecord(join(options.out, name)))?.result.cells.trained_on;
    return mark ? { trained_on: mark } : {};
  }
  return {
    words,
    folder,
    async plan() {
      const { model, cases, rows } = await claimCohort(paths, pipeline, options);
      for (const entry of cases)
        rows.set(folderKey(entry.name), rowOf(entry, model, 'pending', await marksOf(entry.name)));
      await writeCohortTable(table, [...rows.values()]);
      const size = Math.max(options.scansPerTask ?? 10, Math.ceil(cases.length / mostTasks));
      const shares: Shares = {};
      cases.forEach(({ name }, i) => (shares[`part${Math.floor(i / size) + 1}`] ??= []).push(name));
      await (await records()).writeTaskRecord(folder, 'plan', { result: shares });
      return Object.keys(shares);
    },
    async run(task, signal) {
      await startBackend(options);
      const names = (await readShares())[task];
      const cases = (await listCases(paths, readOptions(options))).cases.filter(({ name }) =>
        names.includes(name),
      );
      return predictShare(cases, pipeline, await readModel(options.model, pipeline.task), {
        ...options,
        signal,
      });
    },
    async gather() {
      const { readTaskRecord } = await records();
      const rows = await readCohortTable(table);
      const outcomes: CaseOutcome[] = [];
      for (const [task, names] of Object.entries(await readShares())) {
        const { result, error } = await readTaskRecord<CohortShare>(folder, task);
        const why = result
          ? 'its scan is gone'
          : `task ${task} did not finish: ${whyUnfinished(folder, task, error)}`;
        for (const name of names) {
          const pending = rows.get(folderKey(name))!;
          const isOwn = (one: { case: string }) => one.case === name;
          const lost = { ...pending, ...(await marksOf(name)), status: 'failed', error: why };
          rows.set(folderKey(name), result?.rows.find(isOwn) ?? lost);
          const outcome = result?.outcomes.find(isOwn) ?? {
            case: name,
            input: pending.input,
            status: 'failed',
            error: why,
          };
          outcomes.push(outcome);
        }
      }
      await writeCohortTable(table, [...rows.values()]);
      for (const { case: name, error } of outcomes)
        if (error && outcomes.length > 1) printNote(`error: ${name}: ${error}`);
      reportCohort(outcomes, options);
    },
  };
}

/** The action of `detect` and `segment`: in this process, or on Slurm. */
export async function runCohort(
  paths: readonly string[],
  pipeline: Pipeline<string>,
  options: Options,
  words: string[],
): Promise<void> {
  if (options.slurm) return runWork(cohortWork(paths, pipeline, options, words), options);
  await startBackend(options);
  reportCohort(await predictCohort(paths, pipeline, options), options);
}
