// Each function imports its code on first call, so that `segment` never loads the training code.
import { toPath } from '@tomokit/volume/node/internal';
import type { Path } from '@tomokit/volume-io/node';
import { checkScans, checkTask, withPaths } from './arguments.js';
import type { CheckOptions, CheckResult } from './check.js';
import type { CohortResult } from './cohort/cohort.js';
import type { CohortOptions } from './cohort/predict.js';
import type { CohortWorkOptions } from './cohort/work.js';
import type { Work } from './jobs.js';
import type { MeasureOptions, MeasureResult } from './measure/cohort.js';
import type { DetectSettings, SegmentSettings } from './methods/method.js';
import type { CompareOptions, CompareResult } from './scoring/compare.js';
import type { EvaluateOptions, EvaluateResult } from './scoring/evaluate.js';
import type { AblationOptions, AblationResult } from './study/ablation.js';
import type { CrossValidationOptions, CrossValidationResult } from './study/crossval.js';
import type { TaskName } from './tasks/names.js';
import type { RunEstimate } from './training/estimate.js';
import type { Preview, PreviewOptions, RunResult, TrainOptions } from './training/run.js';

export type { CohortResult } from './cohort/cohort.js';
export type { CaseOutcome, CohortOptions } from './cohort/predict.js';
export type { CohortWorkOptions } from './cohort/work.js';
export type { JobOptions, Submission, Work } from './jobs.js';
export type { BackendOptions, Listeners } from './listeners.js';
export type { MeasureOptions, MeasureResult } from './measure/cohort.js';
export type { DetectSettings, SegmentSettings } from './methods/method.js';
export type { ExportOptions } from './tasks/exports.js';
export type { CheckOptions, CheckResult } from './check.js';
export type { CompareOptions, CompareResult } from './scoring/compare.js';
export type { EvaluateOptions, EvaluateResult } from './scoring/evaluate.js';
export type { ScoringOptions } from './tasks/task.js';
export type { AblationOptions, AblationResult } from './study/ablation.js';
export type { CrossValidationOptions, CrossValidationResult } from './study/crossval.js';
export type { StudyOptions } from './study/plan.js';
export type { ThresholdChoice } from './study/studying.js';
export type { CaseChoice } from './training/cases.js';
export type { RunEstimate } from './training/estimate.js';
export type { RecipeChoice } from './training/recipe.js';
export type { Preview, PreviewOptions, RunResult, TrainOptions } from './training/run.js';
export type { TrainerChoice } from './training/trainer.js';
export type { TaskName } from './tasks/names.js';

async function predict(task: TaskName, scans: readonly Path[], options: CohortOptions) {
  const { predictCohort } = await import('./cohort/cohort.js');
  return predictCohort(task, checkScans(scans), withPaths(options, 'model', 'out'));
}

/**
 * Detects aneurysms in scans, folders of scans and data sets, and writes results as `tomokit detect` does.
 * Finished cases are skipped. A new `threshold` is applied to their saved probabilities.
 */
export function detect(
  scans: readonly Path[],
  options: CohortOptions & DetectSettings,
): Promise<CohortResult> {
  return predict('aneurysm', scans, options);
}

/**
 * Segments scans, folders of scans and data sets, as `tomokit segment` does. Finished cases are skipped. For
 * a multi-channel model, a case is the files `NAME_0000`, `NAME_0001` and so on, or one 4D file.
 */
export function segment(
  scans: readonly Path[],
  options: CohortOptions & SegmentSettings,
): Promise<CohortResult> {
  return predict('organs', scans, options);
}

/** Divides `detect` or `segment` into jobs of a few scans each, to run locally or on Slurm. */
export async function cohortWork(
  task: TaskName,
  scans: readonly Path[],
  options: CohortWorkOptions & DetectSettings & SegmentSettings,
): Promise<Work<CohortResult>> {
  const { cohortWork } = await import('./cohort/work.js');
  return cohortWork(checkTask(task), checkScans(scans), withPaths(options, 'model', 'out'));
}

/** Measures the labels or marked aneurysms of one scan (given in `options.file`), or of a whole data set. */
export async function measure(scanOrDataset: Path, options: MeasureOptions = {}): Promise<MeasureResult> {
  const { measureCohort } = await import('./measure/cohort.js');
  const paths = (['file', 'out', 'outlines'] as const).filter((key) => options?.[key] !== undefined);
  return measureCohort(toPath(scanOrDataset, 'the scan or data set'), withPaths(options, ...paths));
}

const datasetPath = (dataset: Path) => toPath(dataset, 'the data set');

/** Checks a data set's scans and references, and lists every problem in one pass. */
export async function check(dataset: Path, options: CheckOptions = {}): Promise<CheckResult> {
  const { checkCohort } = await import('./check.js');
  if (withPaths(options).task) checkTask(options.task!);
  return checkCohort(datasetPath(dataset), options);
}

/**
 * Trains a model into the folder `out`, as `tomokit train` does. With the same settings and data, an
 * unfinished run there is resumed, and a finished one is returned. `signal` stops it at a checkpoint.
 */
export async function train(task: TaskName, dataset: Path, options: TrainOptions): Promise<RunResult> {
  const { trainRun } = await import('./training/run.js');
  return trainRun(checkTask(task), datasetPath(dataset), withPaths(options, 'out'));
}

/** Estimates the time, memory and disk space that `train` needs, from a brief trial. It writes nothing. */
export async function estimateTraining(
  task: TaskName,
  dataset: Path,
  options: Omit<TrainOptions, 'out'> = {},
): Promise<RunEstimate> {
  const { estimateRun } = await import('./training/estimate.js');
  return estimateRun(checkTask(task), datasetPath(dataset), withPaths(options));
}

/** Renders an HTML page of the augmented samples that `train` would feed the network. It writes nothing. */
export async function previewTraining(
  task: TaskName,
  dataset: Path,
  options: PreviewOptions = {},
): Promise<Preview> {
  const { previewRun } = await import('./training/run.js');
  return previewRun(checkTask(task), datasetPath(dataset), withPaths(options));
}

/** Scores a folder of predictions against a data set, and writes the report as `tomokit evaluate` does. */
export async function evaluate(task: TaskName, options: EvaluateOptions): Promise<EvaluateResult> {
  const { evaluateFolder } = await import('./scoring/evaluate.js');
  return evaluateFolder(checkTask(task, options), withPaths(options, 'truth', 'pred', 'out'));
}

/** Compares two folders of scores or of predictions, paired by patient. Differences are `b` minus `a`. */
export async function compare(a: Path, b: Path, options: CompareOptions = {}): Promise<CompareResult> {
  const { compareFolders } = await import('./scoring/compare.js');
  return compareFolders(
    [a, b].map((folder) => toPath(folder, 'a folder')),
    withPaths(options),
  );
}

/** Divides `crossValidate` into one job for each fold, to run locally or on Slurm. */
export async function crossValidationWork(
  task: TaskName,
  dataset: Path,
  options: CrossValidationOptions,
): Promise<Work<CrossValidationResult>> {
  const { crossValidationWork } = await import('./study/crossval.js');
  return crossValidationWork(checkTask(task, options), datasetPath(dataset), withPaths(options, 'out'));
}

/** Cross-validates by patient, as `tomokit crossval` does, and ensembles the folds' models. It can resume. */
export async function crossValidate(
  task: TaskName,
  dataset: Path,
  options: CrossValidationOptions,
): Promise<CrossValidationResult> {
  return (await crossValidationWork(task, dataset, options)).run();
}

/** Divides `ablate` into one job for each training run, to run locally or on Slurm. */
export async function ablationWork(
  task: TaskName,
  dataset: Path,
  options: AblationOptions,
): Promise<Work<AblationResult>> {
  const { ablationWork } = await import('./study/ablation.js');
  return ablationWork(checkTask(task), datasetPath(dataset), withPaths(options, 'out'));
}

/** Runs a paper's ablation, as `tomokit ablate` does: trains and scores each variant. It can resume. */
export async function ablate(
  task: TaskName,
  dataset: Path,
  options: AblationOptions,
): Promise<AblationResult> {
  return (await ablationWork(task, dataset, options)).run();
}
