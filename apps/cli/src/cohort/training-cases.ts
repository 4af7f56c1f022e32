import type { Case, ReferenceColumn } from '@tomokit/datasets';
import { type Finding, type TaskOptions, TomokitError, reportProgress } from '@tomokit/volume';
import { explain } from '../failure.js';
import { countOf, printFindings, printNote } from '../output.js';
import { type ReferenceOptions, datasetOptions } from './dataset-options.js';
import { isWarning } from './inputs.js';

export interface TrainingCases {
  readonly cases: Case[];
  /** The names of the cases whose `column` is empty. */
  readonly unread: string[];
}

/**
 * The training cases of a data set that have a reference in `column`. Every scan's header is read, and every
 * reference by `readReference`, so that one error lists all the problems before the long work starts.
 */
export async function checkTrainingCases(
  dataset: string,
  column: ReferenceColumn,
  readReference: (entry: Case) => Promise<unknown>,
  task: TaskOptions,
  options: ReferenceOptions = {},
): Promise<TrainingCases> {
  const { selectTrainingCases } = await import('@tomokit/datasets');
  const { readDataset } = await import('@tomokit/datasets/node');
  const { readVolumeInfo } = await import('@tomokit/volume-io/node');
  const { cases: all, findings: listed = [] } = await readDataset(dataset, await datasetOptions(options));
  const { cases, unread, findings } = selectTrainingCases(all, column);
  if (cases.length === 0) {
    const message = all.some((entry) => entry[column])
      ? 'every case with a reference is held out: mark some as train in the column "split"'
      : `no case has anything in the column "${column}", which this task trains on`;
    throw new TomokitError('bad-input', message, { file: dataset });
  }
  for (const { severity, message } of [...listed, ...findings]) printNote(`${severity}: ${message}`);

  const problems: string[] = [];
  for (const [done, entry] of cases.entries()) {
    await reportProgress(task, { stage: 'checking cases', done, total: cases.length });
    try {
      printFindings(entry.name, (await readVolumeInfo(entry.image)).findings.filter(isWarning));
      const reference = (await readReference(entry)) as { findings?: Finding[] } | undefined;
      printFindings(entry.name, reference?.findings ?? []);
    } catch (error) {
      if (explain(error) === undefined) throw error;
      problems.push(`${entry.name}: ${explain(error)}`);
    }
  }
  if (problems.length) {
    throw new TomokitError(
      'bad-input',
      [`${countOf(problems.length, 'case')} cannot be trained on:`, ...problems].join('\n  '),
    );
  }
  return { cases, unread };
}
