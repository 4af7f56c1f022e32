import type { Dataset } from '@tomokit/datasets';
import type { Evaluation } from '@tomokit/experiments';
import type { OrganEvaluationOptions } from '@tomokit/experiments/node';
import type { Studying } from '../study/studying.js';
import type { Training } from '../training/trainer.js';
import { type TaskName, type TaskWords, taskWords } from './names.js';
import type { Checking, Predicting, Results, ScoringOptions } from './task.js';

/** Everything task-specific. Each part is imported on demand, so that a command starts quickly. */
interface Task extends TaskWords {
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

const organs: Task = {
  ...taskWords.organs,
  evaluate: async (...given) => (await import('@tomokit/experiments/node')).evaluateOrgans(...given),
  training: async () => (await import('./segmentation/train.js')).training,
  checking: async () => (await import('./segmentation/check.js')).checking,
  studying: async () => (await import('./segmentation/study.js')).studying,
  predicting: async () => (await import('./segmentation/predict.js')).predicting,
  results: async () => (await import('./segmentation/results.js')).results,
};

export const tasks: Readonly<Record<TaskName, Task>> = {
  aneurysm: {
    ...taskWords.aneurysm,
    evaluate: async (...given) => (await import('@tomokit/experiments/node')).evaluateAneurysms(...given),
    training: async () => (await import('./detection/train.js')).training,
    checking: async () => (await import('./detection/check.js')).checking,
    studying: async () => (await import('./detection/study.js')).studying,
    predicting: async () => (await import('./detection/predict.js')).predicting,
    results: async () => (await import('./detection/results.js')).results,
  },
  organs,
  segmentation: {
    ...{ ...organs, ...taskWords.segmentation },
    training: async () => (await import('./segmentation/planned.js')).training,
    checking: async () => (await import('./segmentation/check.js')).checkingChannels,
    studying: async () => (await import('./segmentation/study.js')).studyingPlans,
  },
};
