import { isDeepStrictEqual } from 'node:util';
import type { Case } from '@tomokit/datasets';
import type { OrganPreset } from '@tomokit/organ-segmentation';
import { type Finding, TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { type StoredModel, choosePreset } from '../models.js';
import { printNote } from '../output.js';
import { renderOrganSamples } from './organ-gallery.js';
import { changeRecipe } from './recipe.js';
import type { Trainer, TrainerChoice } from './trainers.js';

const onFinding = ({ severity, message }: Finding) => printNote(`${severity}: ${message}`);

/** The recipe's own branch of the schema, and the recipe with every change. */
async function chooseRecipe(choice: TrainerChoice, from?: StoredModel) {
  const { initOrganModel, organPresetOf, organPresetSchema, organPresets } =
    await import('@tomokit/organ-segmentation');
  const name = choosePreset(organPresets, choice.preset ?? 'default');
  let base: OrganPreset = organPresets[name];
  if (from) {
    const own = await aboutFile(from.path, () => organPresetOf(from));
    const card: Partial<OrganPreset> = from.metadata.card;
    // As in the library, `default` is that of the model's own network.
    const named = name === 'default' ? own : base;
    const { training = own.training } = choice.preset ? named : card;
    base = { ...own, training } as OrganPreset;
  }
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

/** Learns the organs that the data set names. Numbers that nothing names are AbdomenCT-1K's. */
export async function organTrainer(choice: TrainerChoice, from?: StoredModel): Promise<Trainer> {
  const { findOrgan } = await import('@tomokit/datasets/internal');
  const { listOrgans, loadOrgans } = await import('@tomokit/datasets/node');
  const {
    organNames: fallback,
    previewOrganSamples,
    trainOrganModel,
  } = await import('@tomokit/organ-segmentation');
  const { readVolume } = await import('@tomokit/volume-io/node');
  const { steps, epochs } = choice;
  const { schema, base, recipe, preset } = await chooseRecipe(choice, from);
  const known = from?.metadata.labels ?? [];

  async function sourcesOf(cases: readonly Case[]) {
    const named = await listOrgans(cases, fallback);
    const organs = [...new Set(named.map((organ) => known[findOrgan(organ, known)] ?? organ))];
    const sources = cases.map((entry) => ({
      name: entry.name,
      load: async () => ({
        scan: await readVolume(entry.image),
        ...(await loadOrgans(entry, { organs, fallback })),
      }),
    }));
    return { sources, shared: { preset, from, labels: ['background', ...organs], onFinding } };
  }

  return {
    base,
    recipe: { ...recipe, labels: undefined },
    schema,
    from,
    column: 'label',
    fallback,
    async readReference(entry) {
      const { organs, unlabelled, labels, findings } = await loadOrgans(entry, { fallback });
      const content = [JSON.stringify([organs, unlabelled]), labels.data];
      return { content, targets: Number(labels.data.some(Boolean)), findings };
    },
    async train(cases, options) {
      const { sources, shared } = await sourcesOf(cases);
      return trainOrganModel(sources, { ...options, ...shared, steps, epochs });
    },
    async preview(cases, { count = 6, ...options }) {
      const { sources, shared } = await sourcesOf(cases);
      const batchSize = 'batchSize' in recipe.training ? recipe.training.batchSize : 1;
      const samples = await previewOrganSamples(sources, {
        ...options,
        ...shared,
        steps: Math.ceil(count / batchSize),
      });
      return renderOrganSamples(samples, count);
    },
    countSteps({ length }, few) {
      if (steps !== undefined || length === few.cases.length) return few.steps;
      const exponent = epochs === undefined ? recipe.training.cohortExponent : 1;
      return Math.round(few.steps * (length / few.cases.length) ** exponent);
    },
  };
}
