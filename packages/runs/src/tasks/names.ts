import type { ReferenceColumn } from '@tomokit/datasets';

/** Detection and segmentation, by the names that commands and stored files have for them. */
export type TaskName = 'aneurysm' | 'organs';

/** What a task's things are called. */
export interface TaskWords {
  readonly command: string;
  /** What its models give as their `task`. */
  readonly modelTasks: readonly string[];
  /** The manifest's column that holds its reference. */
  readonly column: ReferenceColumn;
  /** The options of scoring that only it takes, each with its flag. */
  readonly scoringOptions: Readonly<Record<string, string>>;
}

export const taskWords: Readonly<Record<TaskName, TaskWords>> = {
  aneurysm: {
    command: 'detect',
    modelTasks: ['aneurysm'],
    column: 'annotation',
    scoringOptions: { rule: '--rule', threshold: '--threshold', maxFalsePositives: '--max-false-positives' },
  },
  organs: {
    command: 'segment',
    modelTasks: ['organs', 'segmentation'],
    column: 'label',
    scoringOptions: { organs: '--organs', toleranceMm: '--tolerance' },
  },
};
