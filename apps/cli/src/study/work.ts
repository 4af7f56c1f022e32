import { join } from 'node:path';
import type { ResultRow } from '@tomokit/datasets/node/internal';
import { assertAllDone, load } from '@tomokit/runs/node/internal';
import { allowableCodes } from '@tomokit/volume/internal';
import { startBackend } from '../backend.js';
import { keptPresetNote } from '../cohort/kept-preset.js';
import { runFiles } from '../cohort/run-folder.js';
import { readRunRecord } from '../cohort/run-record.js';
import { describeRun, trainRun } from '../cohort/train-run.js';
import { withProgress } from '../progress.js';
import { readModel } from '../models.js';
import { countOf, printNote, printing } from '../output.js';
import { type Work, whyUnfinished } from '../tasks/run.js';
import { type Arm, type Plan, type Run, type StudyRequest, casesNamed, planStudy, tasksIn } from './plan.js';

type RunRecord = { readonly rows: ResultRow[] };

async function trainAndPredict(plan: Plan, arm: Arm, run: Run, signal: AbortSignal): Promise<RunRecord> {
  const { task, dataset, options } = plan;
  const { steps, epochs, labels, resample } = options;
  await startBackend(options);
  const trained = await trainRun(task, dataset, {
    ...arm.variant.choice,
    ...{ steps, epochs, labels, resample, signal },
    base: arm.base,
    out: run.folder,
    seed: arm.seed,
    cases: run.fold.train,
  });
  printNote(describeRun(trained));
  const { toInput } = await load.inputs();
  const cases = await Promise.all(
    casesNamed(plan, [...run.fold.validation, ...run.fold.test]).map((entry) => toInput(entry, {})),
  );
  // With the defaults of `detect` and `segment`, which then take these results for their own.
  // Every held-out scan is scored, however unlike the others: to leave one out would flatter the model.
  const { predictShare, preparePrediction } = await load.predict();
  const prediction = await preparePrediction(task, {
    model: trained.model,
    out: arm.predictions,
    allow: allowableCodes,
  });
  const { rows, outcomes } = await withProgress(task, (progress) =>
    predictShare(cases, prediction, { ...printing, ...progress, signal, overlap: false }),
  );
  assertAllDone(outcomes);
  return { rows };
}

/** The rows of a run whose results are still as it left them, or else why it is unfinished. */
async function stateOf({ options }: Plan, arm: Arm, run: Run): Promise<ResultRow[] | string> {
  const { readRecord } = await import('@tomokit/datasets/node/internal');
  const { readTaskRecord } = await import('@tomokit/experiments/node/internal');
  const folder = tasksIn(options.out);
  const { result, error } = await readTaskRecord<RunRecord>(folder, run.name);
  if (!result) return whyUnfinished(folder, run.name, error);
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
  const { updateTable } = await import('@tomokit/datasets/node/internal');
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

interface StudySteps {
  /** Throws for what would fail only after the training. */
  check(plan: Plan): Promise<void>;
  gather(plan: Plan): Promise<void>;
  /** Runs a task that is no training. */
  runOther?(plan: Plan, task: string): Promise<object>;
}

export function studyWork(request: StudyRequest, words: readonly string[], steps: StudySteps): Work {
  return {
    words,
    folder: tasksIn(request.options.out),
    async plan() {
      const plan = await planStudy(request);
      for (const { severity, message } of plan.findings) printNote(`${severity}: ${message}`);
      if (plan.arms.some(({ base }) => base)) printNote(`note: ${keptPresetNote}`);
      printNote(describeSplit(plan));
      await steps.check(plan);
      const unfinished: string[] = [];
      for (const arm of plan.arms)
        for (const run of arm.runs)
          if (typeof (await stateOf(plan, arm, run)) === 'string') unfinished.push(run.name);
      return unfinished;
    },
    async run(task, signal) {
      const plan = await planStudy(request);
      for (const arm of plan.arms)
        for (const run of arm.runs) if (run.name === task) return trainAndPredict(plan, arm, run, signal);
      return steps.runOther!(plan, task);
    },
    gather: async () => steps.gather(await planStudy(request)),
  };
}
