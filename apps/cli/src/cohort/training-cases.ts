import type { Case } from '@tomokit/datasets';
import { type TaskOptions, TomokitError, reportProgress } from '@tomokit/volume';
import { explain } from '../failure.js';
import { countOf, printFindings, printNote } from '../output.js';
import { isWarning } from './inputs.js';

export interface TrainingCases {
  readonly cases: Case[];
  /** The names of the cases whose `column` is empty. */
  readonly unread: string[];
}

/**
 * The cases of a data set that have a reference in `column`. Every scan's header is read, and every
 * reference by `readReference`, so that one error lists all the problems before the long work starts.
 */
export async function checkTrainingCases(
  dataset: string,
  column: 'annotation' | 'label',
  readReference: (entry: Case) => Promise<unknown>,
  task: TaskOptions,
): Promise<TrainingCases> {
  const { readDataset } = await import('@tomokit/datasets/node');
  const { readVolumeInfo } = await import('@tomokit/volume-io/node');
  const all = (await readDataset(dataset)).cases;
  const cases = all.filter((entry) => entry[column]);
  if (cases.length === 0) {
    throw new TomokitError(
      'bad-input',
      `no case has anything in the column "${column}", which this task trains on`,
      { file: dataset },
    );
  }
  const unread = all.filter((entry) => !entry[column]).map(({ name }) => name);
  if (unread.length)
    printNote(`warning: left out ${countOf(unread.length, 'case')} with no ${column}: ${unread.join(', ')}`);

  const problems: string[] = [];
  for (const [done, entry] of cases.entries()) {
    await reportProgress(task, { stage: 'checking cases', done, total: cases.length });
    try {
      printFindings(entry.name, (await readVolumeInfo(entry.image)).findings.filter(isWarning));
      await readReference(entry);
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
