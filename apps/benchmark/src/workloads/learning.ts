import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Case } from '@tomokit/datasets';
import { readDataset, segmentationCases } from '@tomokit/datasets/node';
import { planSegmentation } from '@tomokit/segmentation';
import type { Input } from '../inputs.js';
import { type Workloads, python } from '../workload.js';

/** Cases 2k − 1 and 2k may be one person's two sides. */
const isHeldOut = ({ name }: Case): boolean => Math.ceil(Number(/\d+$/.exec(name)?.[0]) / 2) % 5 === 0;

/** The split, and nnU-Net's plan for the peer. */
const cohort: Input = async ({ hippocampus, scratch }) => {
  if (!hippocampus) throw new Error("give the Decathlon's Task04_Hippocampus as --hippocampus");
  const labelled = (await readDataset(hippocampus)).cases.filter(({ label }) => label);
  const [train, test] = [labelled.filter((entry) => !isHeldOut(entry)), labelled.filter(isHeldOut)];
  const { cases, ...names } = await segmentationCases({ cases: train });
  const { config } = await planSegmentation(cases, { ...names, preset: 'nnunet' });
  const path = join(scratch, 'cohort.json');
  await writeFile(path, JSON.stringify({ train, test, config }));
  return path;
};

export const learning: Workloads = {
  'time-to-dice': {
    title: 'Training to Dice 0.87 on held-out hippocampi',
    ours: 'timeToDice',
    rivals: [
      python("PyTorch, nnU-Net's plan and recipe", 'nnunet_training.time_to_dice', {
        tolerance: null,
        once: true,
      }),
    ],
    settings: { cohort, dice: 0.87, lengths: [125, 250, 500, 1000, 2000, 4000] },
    target: 4,
    runs: 1,
  },
};
