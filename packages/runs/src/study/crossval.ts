import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { formatTable } from '@tomokit/annotations';
import { type Evaluation, type ThresholdPoint, selectCases } from '@tomokit/experiments';
import type { ResultTable } from '@tomokit/report';
import { writeReport } from '@tomokit/report/node';
import { reportNames } from '@tomokit/report/node/internal';
import { TomokitError } from '@tomokit/volume';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { assertAllPredicted, assertNoFailures } from '../failure.js';
import { filesOf } from '../files.js';
import type { Work } from '../jobs.js';
import { progressOf } from '../listeners.js';
import { readModel, writeModel } from '../models.js';
import { type EvaluateResult, scoreWithPictures } from '../scoring/evaluate.js';
import { protectResults, readTrainingLogs } from '../scoring/result-files.js';
import { tasks } from '../tasks/index.js';
import type { TaskName } from '../tasks/names.js';
import { runFiles } from '../training/files.js';
import { type Plan, type StudyOptions, testCases } from './plan.js';
import type { Studying, ThresholdChoice } from './studying.js';
import { describeMixedRuns, describeSplit, gatherRuns, studyWork } from './work.js';

/** The options of `crossValidate`. */
export interface CrossValidationOptions extends StudyOptions {
  /** For aneurysms: the threshold's limit on out-of-fold false positives per case. Default 0.5. */
  readonly maxFalsePositives?: number;
}

/** The out-of-fold scores, and the folds' ensemble. */
export interface CrossValidationResult extends EvaluateResult {
  readonly notes: string[];
  /** The ensemble's file. Absent if no threshold keeps within `maxFalsePositives`. */
  readonly model?: {
    readonly file: string;
    readonly sha256: string;
    readonly members: number;
    readonly threshold?: number;
  };
  /** For aneurysms: the rates at each threshold, and the one that was chosen. */
  readonly thresholds?: ThresholdChoice;
}

function foldsTable(plan: Plan, evaluation: Evaluation, studying: Studying): ResultTable {
  const rows = plan.arms[0].runs.map(({ name, fold }) => ({
    ...{ Fold: name, 'Training cases': fold.train.length, 'Test cases': fold.test.length },
    ...studying.foldCells(selectCases(evaluation, (one) => fold.test.includes(one.name))),
  }));
  return {
    name: 'folds',
    title: 'By fold',
    rows: [Object.keys(rows[0]), ...rows.map((row) => Object.values(row))],
  };
}

const thresholdRecord = (point: ThresholdPoint) => ({
  threshold: point.threshold,
  found: point.found,
  pooled_sensitivity: point.pooledSensitivity,
  mean_sensitivity: point.meanSensitivity,
  false_positives_per_case: point.falsePositivesPerCase,
});

async function protectOthersModel(path: string): Promise<void> {
  if (!existsSync(path) || 'crossValidation' in (await readModel(path)).metadata.card) return;
  const message = "this is not the study's ensemble, and would be overwritten: move it";
  throw new TomokitError('bad-argument', message, { file: path });
}

/** Overwrites any earlier ensemble, as for a new threshold: it can be rebuilt from the folds' models. */
async function writeEnsemble(
  { task, arms }: Plan,
  path: string,
  threshold: number | undefined,
  crossValidation: object,
) {
  const models = await Promise.all(arms[0].runs.map(({ folder }) => readModel(runFiles(folder).model)));
  const { metadata, weights } = (await tasks[task].training()).join(models, threshold);
  const card = { ...metadata.card, crossValidation };
  const { sha256 } = await writeModel(
    path,
    { metadata: { ...metadata, card }, weights },
    writeFileAtomically,
  );
  return { file: path, sha256, members: models.length, threshold };
}

/** Scores the out-of-fold predictions, and writes the report and the folds' ensemble. */
async function gatherCrossval(plan: Plan, budget?: number): Promise<CrossValidationResult> {
  assertNoFailures(await gatherRuns(plan));
  const { task, options } = plan;
  const studying = await tasks[task].studying();
  const [{ runs, predictions }] = plan.arms;
  const { out, onFinding } = options;
  const modelPath = join(out, 'model.safetensors');
  await protectOthersModel(modelPath);
  const dataset = { cases: [...testCases(plan)] };
  await protectResults(
    { out },
    [...reportNames, 'thresholds.csv'],
    [plan.dataset, ...filesOf(dataset.cases)],
  );
  // Scores are not grouped by `by`, as that column may hold record numbers or family names.
  const scoring = { ...progressOf(options, 'scoring'), onFinding, split: 'all' as const };
  const { evaluation, errors } = await scoreWithPictures(task, dataset, predictions, scoring);
  assertAllPredicted(evaluation);
  const choice = await studying.chooseThreshold?.(plan, evaluation, budget);

  const crossValidation = {
    folds: runs.length,
    cases: plan.cases.length,
    ...(choice && { maxFalsePositives: choice.maxFalsePositives }),
  };
  const isUnmet = choice && !choice.chosen;
  if (isUnmet) await rm(modelPath, { force: true });
  const model = isUnmet
    ? undefined
    : await writeEnsemble(plan, modelPath, choice?.chosen?.threshold, crossValidation);

  const notes = [
    `${describeSplit(plan)}. Each case was predicted by a network that had not been trained on it.`,
    ...(await describeMixedRuns(plan)),
    ...(choice
      ? [
          "Unless a table says otherwise, the figures are at the recipe's threshold, which was set beforehand.",
        ]
      : []),
  ];
  const byFold = foldsTable(plan, evaluation, studying);
  const tables = choice ? [choice.table, byFold] : [byFold];
  const training = await readTrainingLogs(runs);
  const { page, summary } = await writeReport(out, evaluation, {
    ...{ title: 'tomokit cross-validation', notes, tables, training, errors },
    summary: { crossValidation: { ...crossValidation, model, chosenOnTheseResults: choice?.chosen } },
    files: choice && { 'thresholds.csv': formatTable(choice.points.map(thresholdRecord)) },
  });
  return { page, summary, evaluation, notes, model, thresholds: choice };
}

export async function crossValidationWork(
  task: TaskName,
  dataset: string,
  options: CrossValidationOptions,
): Promise<Work<CrossValidationResult>> {
  const { preset, config, from, seed = 0 } = options;
  const studying = await tasks[task].studying();
  const variants = [{ name: '', description: '', choice: { preset, config, from } }];
  return studyWork(
    { command: 'crossval', task, dataset, variants, seeds: [seed], options },
    {
      check: (plan) => studying.checkFolds?.(plan),
      gather: (plan) => gatherCrossval(plan, options.maxFalsePositives),
    },
  );
}
