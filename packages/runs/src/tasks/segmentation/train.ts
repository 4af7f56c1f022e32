import { isDeepStrictEqual } from 'node:util';
import type { Case } from '@tomokit/datasets';
import { loadOrgans, organCases, surveyOrgans } from '@tomokit/datasets/node';
import { trainingWork } from '@tomokit/models/work';
import {
  type OrganPreset,
  countOrganSteps,
  initOrganModel,
  joinOrganModels,
  organPresetSchema,
  organPresets,
  organRecipeFor,
  previewOrganSamples,
  trainOrganModel,
} from '@tomokit/organ-segmentation';
import { TomokitError } from '@tomokit/volume';
import { aboutFile, forEachRun } from '@tomokit/volume/internal';
import { type StoredModel, choosePreset } from '../../models.js';
import { type RecipeOrigin, changeRecipe } from '../../training/recipe.js';
import {
  type Trainer,
  type TrainerChoice,
  type Training,
  asDataset,
  withHashes,
} from '../../training/trainer.js';
import { renderOrganSamples } from './gallery.js';

/** The config with every change applied, and the branch of the schema that describes it. */
async function chooseRecipe(choice: TrainerChoice & RecipeOrigin, from?: StoredModel) {
  const name = choosePreset(organPresets, choice.preset ?? 'default');
  const start = () => organRecipeFor({ preset: choice.preset ? name : undefined, from });
  let base = from ? await aboutFile(from.path, start) : start();
  if (choice.base) base = { labels: base.labels, ...choice.base } as OrganPreset;
  const schema = organPresetSchema.options.find((branch) => branch.safeParse(base).success);
  if (!schema) {
    throw new TomokitError('bad-argument', 'give a --preset that is for the network of this model', {
      file: from?.path,
    });
  }
  const recipe = await changeRecipe(base, choice, schema, (preset) => {
    initOrganModel({ preset });
    if (!from || isDeepStrictEqual({ ...preset, training: base.training }, base)) return;
    throw new TomokitError('bad-input', 'fine-tuning cannot change architecture or preprocessing');
  });
  return { schema, base, recipe, preset: isDeepStrictEqual(recipe, organPresets[name]) ? name : recipe };
}

/** Opens a trainer for the organs that the data set names. */
async function open(choice: TrainerChoice & RecipeOrigin, from?: StoredModel): Promise<Trainer> {
  const { steps, epochs } = choice;
  const { schema, base, recipe, preset } = await chooseRecipe(choice, from);
  const shared = { preset, from, steps, epochs };
  const sourcesOf = (cases: readonly Case[]) => organCases(asDataset(cases), { from });

  return {
    base,
    recipe: { ...recipe, ...{ labels: undefined } },
    schema,
    from,
    async train(all, { hashes, ...options }) {
      const { cases, validation } = withHashes(await sourcesOf(all), hashes);
      return trainOrganModel(cases, { ...options, ...shared, validation });
    },
    async preview(cases, { count = 6, ...options }) {
      const batchSize = 'batchSize' in recipe.training ? recipe.training.batchSize : 1;
      const asked = { ...options, ...shared, count: Math.ceil(count / batchSize) };
      return renderOrganSamples(await previewOrganSamples(await sourcesOf(cases), asked), count);
    },
    work: ({ length }) =>
      trainingWork(from ?? initOrganModel({ preset }), recipe, countOrganSteps(length, shared)),
    countSteps: ({ length }) => countOrganSteps(length, shared),
  };
}

export const training: Training = {
  howToMark: 'name their label maps in a manifest',
  survey: surveyOrgans,
  async readReference(entry) {
    const { organs, unlabelled, labels, findings } = await loadOrgans(entry);
    const content = [JSON.stringify([organs, unlabelled]), labels.data];
    const values = new Set<number>();
    forEachRun(labels, ({ label }) => values.add(label));
    const kinds = organs.filter((_, i) => values.has(i + 1));
    return { content, targets: Number(values.size > 0), kinds, findings };
  },
  open,
  init: ({ preset, seed }) => initOrganModel({ preset: choosePreset(organPresets, preset), seed }),
  join: (models) => joinOrganModels(models),
};
