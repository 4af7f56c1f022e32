import { isDeepStrictEqual } from 'node:util';
import type { Case } from '@tomokit/datasets';
import type { OrganPreset } from '@tomokit/organ-segmentation';
import { type Finding, TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { type StoredModel, choosePreset } from '../models.js';
import { printNote } from '../output.js';
import { renderOrganSamples } from './organ-gallery.js';
import { changeRecipe } from './recipe.js';
import type { Trainer, TrainerChoice } from './trainer.js';
import { asDataset, withHashes } from './training-cases.js';

const onFinding = ({ severity, message }: Finding) => printNote(`${severity}: ${message}`);

/** The recipe's own branch of the schema, and the recipe with every change. */
async function chooseRecipe(choice: TrainerChoice, from?: StoredModel) {
  const { initOrganModel, organPresetSchema, organPresets, organRecipeFor } =
    await import('@tomokit/organ-segmentation');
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

/** Learns the organs that the data set names. */
export async function organTrainer(choice: TrainerChoice, from?: StoredModel): Promise<Trainer> {
  const { loadOrgans, organCases } = await import('@tomokit/datasets/node');
  const pipeline = await import('@tomokit/organ-segmentation');
  const { countOrganSteps, previewOrganSamples, trainOrganModel } = pipeline;
  const { steps, epochs } = choice;
  const { schema, base, recipe, preset } = await chooseRecipe(choice, from);
  const shared = { preset, from, steps, epochs, onFinding };
  const sourcesOf = (cases: readonly Case[]) => organCases(asDataset(cases), { from });

  return {
    base,
    recipe: { ...recipe, labels: undefined },
    schema,
    from,
    column: 'label',
    async readReference(entry) {
      const { organs, unlabelled, labels, findings } = await loadOrgans(entry);
      const content = [JSON.stringify([organs, unlabelled]), labels.data];
      return { content, targets: Number(labels.data.some(Boolean)), findings };
    },
    train: async (cases, { hashes, ...options }) =>
      trainOrganModel(withHashes(await sourcesOf(cases), hashes), { ...options, ...shared }),
    async preview(cases, { count = 6, ...options }) {
      const batchSize = 'batchSize' in recipe.training ? recipe.training.batchSize : 1;
      const asked = { ...options, ...shared, count: Math.ceil(count / batchSize) };
      return renderOrganSamples(await previewOrganSamples(await sourcesOf(cases), asked), count);
    },
    countSteps: ({ length }) => countOrganSteps(length, shared),
  };
}
