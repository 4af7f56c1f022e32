import { join } from 'node:path';
import { type ResultRow, readRecord, updateTable } from '@tomokit/datasets/node/internal';
import { allowableCodes } from '@tomokit/volume/internal';
import { toInput } from '../cohort/inputs.js';
import { type CohortShare, predictShare, preparePrediction } from '../cohort/predict.js';
import { assertAllDone } from '../failure.js';
import { type Work, createWork, readJob } from '../jobs.js';
import { countOf, describeRun, note, progressOf, tell } from '../listeners.js';
import { readModel } from '../models.js';
import { tasks } from '../tasks/index.js';
import { runFiles } from '../training/files.js';
import { keptPresetNote } from '../training/presets.js';
import { readRunRecord } from '../training/record.js';
import { trainRun } from '../training/run.js';
import type { ValidationScope } from '../training/validation.js';
import { planStudy } from './begin.js';
import { type Arm, type Plan, type Run, type StudyRequest, casesNamed, studyJobsIn } from './plan.js';

/**
 * A study's test cases must never choose a run's weights. A fold holds out its own validation cases, like
 * `train`. An ablation's variants must share their training cases, so use only the data set's validation
 * cases.
 */
function validationScope({ command, validates, folds, cases }: Plan): ValidationScope {
  if (!validates) return {};
  if (command === 'crossval') return { mayHoldOut: true };
  return folds.length > 1 ? {} : { studied: cases.map(({ name }) => name) };
}

async function trainAndPredict(plan: Plan, arm: Arm, run: Run) {
  const { task, dataset, options } = plan;
  const { steps, epochs, labelNames, resample, prefer, onFinding, onStatus, onWork } = options;
  const listeners = { ...progressOf(options, run.name), onFinding, onStatus, onWork };
  const trained = await trainRun(task, dataset, {
    ...{ ...arm.variant.choice, base: arm.base, seed: arm.seed, out: run.folder, cases: run.fold.train },
    ...{ steps, epochs, labelNames, resample, prefer, ...validationScope(plan), ...listeners },
  });
  onStatus?.(describeRun(trained));
  const heldOut = casesNamed(plan, [...run.fold.validation, ...run.fold.test]);
  const cases = await Promise.all(heldOut.map((entry) => toInput(entry, {})));
  // The defaults of `detect` and `segment` are used, so that those commands treat these cases as finished.
  // Every held-out scan is scored, however unlike the others: to leave one out would flatter the model.
  const settings = { model: trained.model, out: arm.predictions, prefer, allow: allowableCodes };
  const { rows, outcomes } = await predictShare(cases, await preparePrediction(task, settings), {
    ...listeners,
    overlap: false,
  });
  for (const { case: name, error } of outcomes)
    if (error && outcomes.length > 1) onStatus?.(`error: ${name}: ${error}`);
  assertAllDone(outcomes);
  return { rows };
}

/** A run's rows, if its model and predictions are unchanged; otherwise the reason why it is unfinished. */
async function stateOf({ options }: Plan, arm: Arm, run: Run): Promise<ResultRow[] | string> {
  const result = await readJob<Pick<CohortShare, 'rows'>>(studyJobsIn(options.out), run.name);
  if (typeof result === 'string') return result;
  const model = await readModel(runFiles(run.folder).model).catch(() => undefined);
  if (result.rows.some((row) => row.model_sha256 !== model?.sha256)) return 'its model is gone or changed';
  for (const row of result.rows) {
    // Someone may have run `detect` into this folder, with another model or threshold.
    const cells = (await readRecord(join(arm.predictions, row.case)))?.result?.cells;
    if (!cells || Object.entries(cells).some(([column, cell]) => row[column] !== cell))
      return `its prediction of ${row.case} is gone or changed`;
  }
  return result.rows;
}

/** Writes the `cohort.csv` of each finished arm, and gives the reason of each run that is not finished. */
export async function gatherRuns(plan: Plan): Promise<Map<string, string>> {
  const failures = new Map<string, string>();
  for (const arm of plan.arms) {
    const rows: ResultRow[] = [];
    for (const run of arm.runs) {
      const state = await stateOf(plan, arm, run);
      if (typeof state === 'string') failures.set(run.name, state);
      else rows.push(...state.map((row) => ({ ...row, run: run.name })));
    }
    if (arm.runs.every(({ name }) => !failures.has(name)))
      await updateTable(
        arm.predictions,
        rows.map((row) => ({ row })),
      );
  }
  return failures;
}

export function describeSplit({ folds, cases, options }: Plan): string {
  const [{ train, validation, test }] = folds;
  const parts = Object.entries({ train, validation, test }).filter(([, { length }]) => length > 0);
  const shape =
    folds.length > 1
      ? `${folds.length} folds`
      : parts.map(([part, { length }]) => `${length} ${part}`).join(', ');
  return `${countOf(cases.length, 'case')}, split by patient${options.by ? ` and ${options.by}` : ''}: ${shape}`;
}

/** A line, if the runs were not all trained with one backend and version. */
export async function describeMixedRuns({ arms }: Plan): Promise<string[]> {
  const used = new Set<string>();
  for (const { folder } of arms.flatMap(({ runs }) => runs))
    for (const { backend, tomokit } of (await readRunRecord(runFiles(folder).record))?.starts ?? [])
      used.add(`${backend} in tomokit ${tomokit}`);
  if (used.size < 2) return [];
  return [`The runs were not trained alike, which may explain small differences: ${[...used].join('; ')}.`];
}

interface StudySteps<Result> {
  /** Checks early for errors that would otherwise show only after training. */
  check(plan: Plan): Promise<void> | undefined;
  gather(plan: Plan, runJobs: (jobs: readonly string[]) => Promise<void>): Promise<Result>;
  /** Runs a job other than a training run, such as measuring inference cost. */
  runOther?(plan: Plan, job: string): Promise<object>;
}

export function studyWork<Result>(request: StudyRequest, steps: StudySteps<Result>): Work<Result> {
  const { options } = request;
  return createWork(studyJobsIn(options.out), options, {
    async plan() {
      const plan = await planStudy(request);
      tell(options, plan.findings);
      if (!tasks[plan.task].isPlanned && plan.arms.some(({ base }) => base))
        note(options, 'kept-preset', keptPresetNote);
      options.onStatus?.(describeSplit(plan));
      await steps.check(plan);
      const unfinished: string[] = [];
      for (const arm of plan.arms)
        for (const run of arm.runs)
          if (typeof (await stateOf(plan, arm, run)) === 'string') unfinished.push(run.name);
      return unfinished;
    },
    async run(job) {
      const plan = await planStudy(request);
      await options.startBackend?.();
      for (const arm of plan.arms)
        for (const run of arm.runs) if (run.name === job) return trainAndPredict(plan, arm, run);
      return steps.runOther!(plan, job);
    },
    gather: async (_, runJobs) => steps.gather(await planStudy(request), runJobs),
  });
}
