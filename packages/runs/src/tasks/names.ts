import type { ReferenceColumn } from '@tomokit/datasets';

/** Detection, organ segmentation and any other segmentation, by the names that commands and stored files have for them. */
export type TaskName = 'aneurysm' | 'organs' | 'segmentation';

/** What a task's things are called. */
export interface TaskWords {
  readonly command: string;
  /** What its models give as their `task`. */
  readonly modelTasks: readonly string[];
  /** The manifest's column that holds its reference. */
  readonly column: ReferenceColumn;
  /** The options of scoring that only it takes, each with its flag. */
  readonly scoringOptions: Readonly<Record<string, string>>;
  /** Its settings are planned from the cohort, and it takes every channel. */
  readonly isPlanned?: boolean;
}

const organs: TaskWords = {
  command: 'segment',
  modelTasks: ['organs', 'segmentation'],
  column: 'label',
  scoringOptions: { organs: '--organs', toleranceMm: '--tolerance' },
};

export const taskWords: Readonly<Record<TaskName, TaskWords>> = {
  aneurysm: {
    command: 'detect',
    modelTasks: ['aneurysm'],
    column: 'annotation',
    scoringOptions: { rule: '--rule', threshold: '--threshold', maxFalsePositives: '--max-false-positives' },
  },
  organs,
  segmentation: { ...organs, isPlanned: true },
};
