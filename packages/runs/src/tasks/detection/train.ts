import { isDeepStrictEqual } from 'node:util';
import {
  type AneurysmRecipe,
  aneurysmPresets,
  aneurysmRecipeFor,
  aneurysmRecipeSchema,
  estimateAneurysmSteps,
  initAneurysmModel,
  joinAneurysmModels,
  previewAneurysmPatches,
  trainAneurysmModel,
} from '@tomokit/aneurysm-detection';
import { aneurysmCases, loadLesions } from '@tomokit/datasets/node';
import { trainingWork } from '@tomokit/models/work';
import type { Finding } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { type Listeners, isWarning } from '../../listeners.js';
import { type StoredModel, choosePreset } from '../../models.js';
import { type RecipeOrigin, changeRecipe } from '../../training/recipe.js';
import {
  type CheckedCase,
  type Trainer,
  type TrainerChoice,
  type Training,
  asDataset,
  withHashes,
} from '../../training/trainer.js';
import { renderPatches, startGallery } from './gallery.js';

const sizeOf = (cases: readonly CheckedCase[]) => ({
  cases: cases.length,
  aneurysms: cases.reduce((sum, { targets }) => sum + targets, 0),
});

/** An upper bound on a run's steps, reached if every scan yields all the negative patches asked for. */
function mostSteps({ sampling, training }: AneurysmRecipe, cases: readonly CheckedCase[]): number {
  const negatives = cases.length * (sampling.centres.vesselCount + sampling.centres.parenchymaCount);
  const patches = negatives + sampling.positiveCopies * sizeOf(cases).aneurysms;
  return training.duration * (training.durationUnit === 'steps' ? 1 : patches / training.batchSize);
}

/** Passes on warnings, but not the routine notes on each case, which are noise during training. */
const warningsTo =
  ({ onFinding }: Listeners) =>
  (finding: Finding) =>
    (isWarning(finding) || finding.code === 'fewer-validation-cases') && onFinding?.(finding);

async function open(choice: TrainerChoice & RecipeOrigin, from?: StoredModel): Promise<Trainer> {
  const { steps, epochs } = choice;
  const name = choice.preset === undefined ? undefined : choosePreset(aneurysmPresets, choice.preset);
  const start = () => aneurysmRecipeFor({ preset: name, from });
  const named = from ? await aboutFile(from.path, start) : start();
  const base = (choice.base as AneurysmRecipe | undefined) ?? named;
  const check = (preset: AneurysmRecipe) => aneurysmRecipeFor({ preset, from });
  const changed = await changeRecipe(base, choice, aneurysmRecipeSchema, check);
  const shared = { preset: isDeepStrictEqual(changed, named) ? name : changed, from, steps, epochs };
  const recipe = aneurysmRecipeFor(shared);
  return {
    ...{ base, recipe, from, schema: aneurysmRecipeSchema },
    async train(all, { hashes, ...options }) {
      const show = options.out === undefined ? undefined : startGallery(options.out);
      const { cases, validation } = withHashes(await aneurysmCases(asDataset(all)), hashes);
      return trainAneurysmModel(cases, {
        validation,
        ...options,
        ...shared,
        onFinding: warningsTo(options),
        async onStep(record, patches) {
          await options.onStep(record);
          await show?.(record.step, patches);
        },
      });
    },
    async preview(cases, options) {
      const asked = { ...options, ...shared, onFinding: warningsTo(options) };
      return renderPatches(await previewAneurysmPatches(await aneurysmCases(asDataset(cases)), asked));
    },
    work: (cases) =>
      trainingWork(from ?? initAneurysmModel({ preset: recipe }), recipe, mostSteps(recipe, cases)),
    countSteps: (cases, few) =>
      estimateAneurysmSteps(recipe, sizeOf(cases), { ...sizeOf(few.cases), steps: few.steps }),
  };
}

export const training: Training = {
  howToMark: 'mark the scans as read in `tomokit view`, or name their point files or masks in a manifest',
  async readReference(entry) {
    const { aneurysms, ignored, findings } = await loadLesions(entry);
    return { content: [JSON.stringify([aneurysms, ignored])], targets: aneurysms.length, findings };
  },
  open,
  init: ({ preset, seed }) => initAneurysmModel({ preset: choosePreset(aneurysmPresets, preset), seed }),
  join: (models, threshold) => joinAneurysmModels(models, { threshold }),
};
