import type { Dataset } from '@tomokit/datasets';
import { readDataset } from '@tomokit/datasets/node';
import type { Evaluation } from '@tomokit/experiments';
import {
  type WriteReportOptions,
  type WrittenReport,
  createErrorPictures,
  writeReport,
} from '@tomokit/report/node';
import { reportNames } from '@tomokit/report/node/internal';
import { filesOf } from '../files.js';
import { progressOf, tell } from '../listeners.js';
import { tasks } from '../tasks/index.js';
import type { TaskName } from '../tasks/names.js';
import type { ScoringOptions } from '../tasks/task.js';
import { protectResults, readTrainingLogs } from './result-files.js';

/** The options of `evaluate`. */
export interface EvaluateOptions extends ScoringOptions, Pick<WriteReportOptions, 'title' | 'notes'> {
  /** The paths of the data set with the references, the folder of predictions, and the report's folder. */
  readonly truth: string;
  readonly pred: string;
  readonly out: string;
  /** The folders of training runs whose learning curves the report shows. */
  readonly training?: readonly string[];
  /** The maximum number of pictures of errors in the report. */
  readonly pictures?: number;
}

/** The report and the evaluation. A case with no prediction counts as missed, with the status `missing`. */
export interface EvaluateResult extends WrittenReport {
  readonly evaluation: Evaluation;
}

/** Scores a folder, with pictures of the errors. */
export async function scoreWithPictures(
  task: TaskName,
  dataset: Dataset,
  folder: string,
  options: ScoringOptions & Pick<EvaluateOptions, 'pictures'>,
): Promise<{ evaluation: Evaluation; errors: WriteReportOptions['errors'] }> {
  const pictures = createErrorPictures(dataset, {
    most: options.pictures,
    onFinding: (one) => tell(options, [one], one.case),
  });
  const evaluation = await tasks[task].evaluate(dataset, folder, { ...options, onLabels: pictures.onLabels });
  return { evaluation, errors: await pictures.render(evaluation, progressOf(options)) };
}

export async function evaluateFolder(task: TaskName, options: EvaluateOptions): Promise<EvaluateResult> {
  const { truth, pred, out, title, notes = [], training: runs = [] } = options;
  const dataset = await readDataset(truth, options);
  await protectResults({ out }, reportNames, [truth, ...filesOf(dataset.cases)]);
  tell(options, dataset.findings, 'the data set');
  const training = await readTrainingLogs(runs.map((folder) => ({ folder })));
  const { evaluation, errors } = await scoreWithPictures(task, dataset, pred, options);
  const { findings = [] } = evaluation;
  tell(options, findings, 'the data set');
  const found = findings.map(({ message }) => `${message[0].toUpperCase()}${message.slice(1)}.`);
  const written = await writeReport(out, evaluation, {
    title,
    notes: [...notes, ...found],
    training,
    errors,
  });
  return { ...written, evaluation };
}
