import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Evaluation, ThresholdPoint } from '@tomokit/experiments';
import type { ResultTable } from '@tomokit/report';
import { type TaskOptions, TomokitError } from '@tomokit/volume';
import { formatQuantity } from '@tomokit/volume/internal';
import { filesOf } from '../cohort/dataset-options.js';
import { runFiles } from '../cohort/run-folder.js';
import { assertAllPredicted } from '../commands/evaluate.js';
import { readModel } from '../models.js';
import { alignColumns, printNote, printResult } from '../output.js';
import { scoreFolder } from '../scoring/options.js';
import { errorPictures } from '../scoring/pictures.js';
import { protectReport, readTrainingLogs } from '../scoring/result-files.js';
import { assertNoFailures } from '../tasks/run.js';
import { type Plan, testCases } from './plan.js';
import { chooseEnsembleThreshold } from './threshold.js';
import { describeMixedRuns, describeSplit, gatherRuns } from './work.js';

async function foldsTable(plan: Plan, evaluation: Evaluation): Promise<ResultTable> {
  const { selectCases, spreadOf } = await import('@tomokit/experiments');
  const { measure } = await import('@tomokit/report');
  const rows = plan.arms[0].runs.map(({ name, fold }) => {
    const own = selectCases(evaluation, (one) => fold.test.includes(one.name));
    const counts = [name, fold.train.length, fold.test.length];
    if (own.task === 'organs') return [...counts, measure(own.summary.overall.dice.mean, 3)];
    const { lesions, found, falsePositives } = own.summary;
    const radii = own.cases.flatMap(({ score }) => score?.spheres.map(({ radiusMm }) => radiusMm) ?? []);
    const diameterMm = 2 * spreadOf(radii).mean;
    return [...counts, lesions, measure(diameterMm, 2), found, falsePositives];
  });
  const headings =
    plan.task === 'organs' ? ['Mean Dice'] : ['Aneurysms', 'Mean diameter (mm)', 'Found', 'False positives'];
  return {
    name: 'folds',
    title: 'By fold',
    rows: [['Fold', 'Training cases', 'Test cases', ...headings], ...rows],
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

/** Unlike a trained model, it is replaced when the budget changes: the folds' files always give it again. */
async function writeEnsemble(
  { task, arms }: Plan,
  path: string,
  threshold: number | undefined,
  crossValidation: object,
) {
  const { encodeModel } = await import('@tomokit/model-file');
  const { writeFileAtomically } = await import('@tomokit/volume/node/internal');
  const models = await Promise.all(arms[0].runs.map(({ folder }) => readModel(runFiles(folder).model)));
  const { metadata, weights } =
    task === 'aneurysm'
      ? (await import('@tomokit/aneurysm-detection')).joinAneurysmModels(models, { threshold })
      : (await import('@tomokit/organ-segmentation')).joinOrganModels(models);
  const card = { ...metadata.card, crossValidation };
  const bytes = encodeModel({ metadata: { ...metadata, card }, weights });
  await writeFileAtomically(path, bytes);
  const sha256 = createHash('sha256').update(bytes).digest('hex');
  return { file: path, sha256, members: models.length, threshold };
}

/** Scores the out-of-fold predictions, and writes the report and the folds' ensemble. */
export async function gatherCrossval(
  plan: Plan,
  maxFalsePositives: number,
  progress: TaskOptions,
): Promise<void> {
  assertNoFailures(await gatherRuns(plan));
  const { task, options } = plan;
  const [{ runs, predictions }] = plan.arms;
  const { out } = options;
  const modelPath = join(out, 'model.safetensors');
  await protectOthersModel(modelPath);
  const dataset = { cases: [...testCases(plan)] };
  await protectReport(out, [plan.dataset, ...filesOf(dataset.cases)], 'thresholds.csv');
  const pictures = await errorPictures(dataset);
  // Not split by `--by`, whose column may be a record number or a family's name.
  const scoring = { ...progress, split: 'all' as const, onLabels: pictures.onLabels };
  const evaluation = await scoreFolder(task, dataset, predictions, scoring);
  assertAllPredicted(evaluation);
  const errors = await pictures.render(evaluation, progress);
  const choice =
    evaluation.task === 'aneurysm'
      ? await chooseEnsembleThreshold(plan, evaluation, maxFalsePositives, progress)
      : undefined;

  const crossValidation = {
    folds: runs.length,
    cases: plan.cases.length,
    ...(choice && { maxFalsePositives }),
  };
  const isUnmet = choice && !choice.chosen;
  if (isUnmet) await rm(modelPath, { force: true });
  const model = isUnmet
    ? undefined
    : await writeEnsemble(plan, modelPath, choice?.chosen?.threshold, crossValidation);

  const { writeReport } = await import('@tomokit/report/node');
  const wording = await import('@tomokit/report/internal');
  const { formatTable } = await import('@tomokit/annotations');
  const notes = [
    `${describeSplit(plan)}. Each case was predicted by a network that had not been trained on it.`,
    ...(await describeMixedRuns(plan)),
    ...(choice
      ? [
          "Unless a table says otherwise, the figures are at the recipe's threshold, which was set beforehand.",
        ]
      : []),
  ];
  const byFold = await foldsTable(plan, evaluation);
  const tables = choice ? [choice.table, byFold] : [byFold];
  const training = await readTrainingLogs(
    runs.map(({ name, folder }) => ({ name, path: runFiles(folder).metrics })),
  );
  const { page, summary } = await writeReport(out, evaluation, {
    ...{ title: 'tomokit cross-validation', notes, tables, training, errors },
    summary: { crossValidation: { ...crossValidation, model, chosenOnTheseResults: choice?.chosen } },
    files: choice && { 'thresholds.csv': formatTable(choice.points.map(thresholdRecord)) },
  });
  printResult(options, summary, [
    ...notes,
    ...alignColumns(wording.summaryTable(evaluation)),
    ...(choice
      ? ['', choice.table.title, ...alignColumns(wording.tableText(choice.table)), choice.table.note!]
      : []),
    `Wrote ${page}${model ? ` and ${model.file}` : ''}`,
  ]);
  if (choice?.chosen?.found === 0) printNote('warning: within this budget the model finds no aneurysm');
  if (!isUnmet) return;
  const least = Math.min(...choice.points.map(({ falsePositivesPerCase }) => falsePositivesPerCase));
  throw new TomokitError(
    'bad-input',
    `no threshold gives under ${formatQuantity(least, 2)} false positives per case, so no model was written: raise --max-false-positives`,
  );
}
