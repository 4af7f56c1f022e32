import type { ReferenceColumn } from '@tomokit/datasets';

/** The task: aneurysm detection, organ segmentation or general segmentation. */
export type TaskName = 'aneurysm' | 'organs' | 'segmentation';

/** The names that belong to a task: its command, its manifest column and its options. */
export interface TaskWords {
  readonly command: string;
  /** What its models give as their `task`. */
  readonly modelTasks: readonly string[];
  /** The manifest's column that holds its reference. */
  readonly column: ReferenceColumn;
  /** The options of scoring that only it takes, each with its flag. */
  readonly scoringOptions: Readonly<Record<string, string>>;
  /** Whether its config is planned from the data set, as nnU-Net's is. Such a task takes every channel. */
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
