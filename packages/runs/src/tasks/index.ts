import type { Dataset, ReferenceColumn } from '@tomokit/datasets';
import type { Evaluation } from '@tomokit/experiments';
import type { OrganEvaluationOptions } from '@tomokit/experiments/node';
import type { Checking } from '../check.js';
import type { ScoringOptions } from '../scoring/evaluate.js';
import type { Studying } from '../study/studying.js';
import type { Training } from '../training/trainer.js';
import type { Predicting, Results } from './task.js';

/** What is asked of a model. Each part is loaded when it is needed, so that a command starts quickly. */
interface Task {
  readonly command: string;
  /** What its models give as their `task`. */
  readonly modelTasks: readonly string[];
  /** The manifest's column that holds its reference. */
  readonly column: ReferenceColumn;
  /** The options of scoring that only it takes, each with its flag. */
  readonly scoringOptions: Readonly<Record<string, string>>;
  evaluate(
    dataset: Dataset,
    folder: string,
    options: ScoringOptions & Pick<OrganEvaluationOptions, 'onLabels'>,
  ): Promise<Evaluation>;
  predicting(): Promise<Predicting>;
  results(): Promise<Results>;
  training(): Promise<Training>;
  checking(): Promise<Checking>;
  studying(): Promise<Studying>;
}

/** Detection and segmentation, by the names that commands and stored files have for them. */
export type TaskName = 'aneurysm' | 'organs';

export const tasks: Readonly<Record<TaskName, Task>> = {
  aneurysm: {
    command: 'detect',
    modelTasks: ['aneurysm'],
    column: 'annotation',
    scoringOptions: { rule: '--rule', threshold: '--threshold', maxFalsePositives: '--max-false-positives' },
    evaluate: async (...given) => (await import('@tomokit/experiments/node')).evaluateAneurysms(...given),
    training: async () => (await import('./detection/train.js')).training,
    checking: async () => (await import('./detection/check.js')).checking,
    studying: async () => (await import('./detection/study.js')).studying,
    predicting: async () => (await import('./detection/predict.js')).predicting,
    results: async () => (await import('./detection/results.js')).results,
  },
  organs: {
    command: 'segment',
    modelTasks: ['organs', 'segmentation'],
    column: 'label',
    scoringOptions: { organs: '--organs', toleranceMm: '--tolerance' },
    evaluate: async (...given) => (await import('@tomokit/experiments/node')).evaluateOrgans(...given),
    training: async () => (await import('./segmentation/train.js')).training,
    checking: async () => (await import('./segmentation/check.js')).checking,
    studying: async () => (await import('./segmentation/study.js')).studying,
    predicting: async () => (await import('./segmentation/predict.js')).predicting,
    results: async () => (await import('./segmentation/results.js')).results,
  },
};
