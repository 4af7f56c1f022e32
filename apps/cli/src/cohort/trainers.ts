import type { Case } from '@tomokit/datasets';
import type { ModelFile } from '@tomokit/model-file';
import type { ArrayCache } from '@tomokit/training';
import type { TaskOptions } from '@tomokit/volume';
import type { TaskName } from '../options.js';
import { printNote } from '../output.js';
import { organTrainer } from './organ-trainer.js';
import { startGallery } from './patch-gallery.js';
import { type RecipeChoice, chooseRecipe } from './recipe.js';

export interface StepRecord {
  readonly step: number;
  readonly loss: number;
}

interface TrainerOptions extends TaskOptions {
  /** The run's folder. */
  readonly out: string;
  readonly seed: number;
  readonly steps?: number;
  readonly epochs?: number;
  readonly cache: ArrayCache;
  readonly onStep: (record: StepRecord) => void;
}

/** Joins a data set's files to a pipeline's training. */
export interface Trainer {
  /** The manifest's column that holds the reference. */
  readonly column: 'annotation' | 'label';
  readonly readReference: (entry: Case) => Promise<unknown>;
  train(cases: readonly Case[], options: TrainerOptions): Promise<ModelFile>;
}

async function aneurysmTrainer(choice: RecipeChoice): Promise<Trainer> {
  const { aneurysmPresets, initAneurysmModel, trainAneurysmModel } =
    await import('@tomokit/aneurysm-detection');
  const { loadLesions } = await import('@tomokit/datasets/node');
  const { readVolume } = await import('@tomokit/volume-io/node');
  const preset = await chooseRecipe(aneurysmPresets, choice, (preset) => initAneurysmModel({ preset }));
  const toSource = (entry: Case) => ({
    name: entry.name,
    load: async () => ({ scan: await readVolume(entry.image), ...(await loadLesions(entry)) }),
  });
  return {
    column: 'annotation',
    readReference: loadLesions,
    train(cases, options) {
      const show = startGallery(options.out);
      return trainAneurysmModel(cases.map(toSource), {
        ...options,
        preset,
        async onStep(record, patches) {
          options.onStep(record);
          await show(patches);
        },
        onFinding: ({ severity, message }) => severity === 'warning' && printNote(`warning: ${message}`),
      });
    },
  };
}

export const trainers: Record<TaskName, (choice: RecipeChoice) => Promise<Trainer>> = {
  aneurysm: aneurysmTrainer,
  organs: organTrainer,
};
