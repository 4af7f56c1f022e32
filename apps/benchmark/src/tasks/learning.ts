import { readFile } from 'node:fs/promises';
import type { Case } from '@tomokit/datasets';
import { segmentationCases } from '@tomokit/datasets/node';
import { countConfusion, dice } from '@tomokit/metrics-kappa';
import type { ModelFile } from '@tomokit/model-file';
import { planSegmentation, slidingWindowMethod as method } from '@tomokit/segmentation';
import { fit } from '@tomokit/training';
import type { Job } from '../job.js';
import type { Task } from './task.js';

/** Trains for ever longer. Only the first length that reaches the score is timed, from reading the scans to its last step. */
export async function timeToDice(
  job: Job & { cohort: string; dice: number; lengths: number[] },
): Promise<Task> {
  const { train, test } = JSON.parse(await readFile(job.cohort, 'utf8')) as Record<string, Case[]>;
  const { cases: heldOut } = await segmentationCases({ cases: test });

  async function learn(steps: number): Promise<ModelFile> {
    const { cases, ...names } = await segmentationCases({ cases: train });
    const { config } = await planSegmentation(cases, { ...names, steps });
    return fit(method, cases, { config, steps });
  }

  async function meanDice(model: ModelFile): Promise<number> {
    const [labeller, classes] = [method.open(model), model.metadata.labels.length];
    let sum = 0;
    for (const item of heldOut) {
      const { scan, labels } = await item.load();
      const confusion = countConfusion(labels, (await labeller.label(scan)).labels, { classes });
      for (let label = 1; label < classes; label++) sum += dice(confusion, label);
    }
    labeller.dispose();
    return sum / heldOut.length / (classes - 1);
  }

  for (const steps of job.lengths) {
    const score = await meanDice(await learn(steps));
    console.error(`tomokit: Dice ${score.toFixed(4)} after ${steps} steps`);
    if (score >= job.dice) return { run: async () => void (await learn(steps)) };
  }
  throw new Error(`no run reached Dice ${job.dice}`);
}
