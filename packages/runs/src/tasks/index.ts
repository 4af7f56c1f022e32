import type { ReferenceColumn } from '@tomokit/datasets';
import type { Predicting, Results } from './task.js';

/** What is asked of a model. Each part is loaded when it is needed, so that a command starts quickly. */
interface Task {
  readonly command: string;
  /** What its models give as their `task`. */
  readonly modelTasks: readonly string[];
  /** The manifest's column that holds its reference. */
  readonly column: ReferenceColumn;
  predicting(): Promise<Predicting>;
  results(): Promise<Results>;
}

/** Detection and segmentation, by the names that commands and stored files have for them. */
export type TaskName = 'aneurysm' | 'organs';

export const tasks: Readonly<Record<TaskName, Task>> = {
  aneurysm: {
    command: 'detect',
    modelTasks: ['aneurysm'],
    column: 'annotation',
    predicting: async () => (await import('./detection/predict.js')).predicting,
    results: async () => (await import('./detection/results.js')).results,
  },
  organs: {
    command: 'segment',
    modelTasks: ['organs', 'segmentation'],
    column: 'label',
    predicting: async () => (await import('./segmentation/predict.js')).predicting,
    results: async () => (await import('./segmentation/results.js')).results,
  },
};
