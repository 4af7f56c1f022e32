import { isDeepStrictEqual } from 'node:util';
import type { Case } from '@tomokit/datasets';
import type { Finding } from '@tomokit/volume';
import { type StoredModel, choosePreset } from '../models.js';
import { printNote } from '../output.js';
import { changeRecipe } from './recipe.js';
import type { Trainer, TrainerChoice } from './trainers.js';

const onFinding = ({ severity, message }: Finding) => printNote(`${severity}: ${message}`);

/** Learns the organs that the data set names. Numbers that nothing names are AbdomenCT-1K's. */
export async function organTrainer(choice: TrainerChoice, from?: StoredModel): Promise<Trainer> {
  const { listOrgans, loadOrgans } = await import('@tomokit/datasets/node');
  const pipeline = await import('@tomokit/organ-segmentation');
  const { organNames: fallback, organPresets } = pipeline;
  const schema = (await import('zod')).looseObject({});
  const { readVolume } = await import('@tomokit/volume-io/node');
  const { steps, epochs } = choice;
  const name = choosePreset(organPresets, choice.preset ?? 'default');
  const base = organPresets[name];
  const recipe = await changeRecipe(base, choice, schema, (preset) => pipeline.initOrganModel({ preset }));
  const shared = { preset: isDeepStrictEqual(recipe, base) ? name : recipe, from, steps, epochs, onFinding };

  async function sourcesOf(cases: readonly Case[]) {
    const organs = await listOrgans(cases, fallback);
    const sources = cases.map((entry) => ({
      name: entry.name,
      load: async () => ({
        scan: await readVolume(entry.image),
        ...(await loadOrgans(entry, { organs, fallback })),
      }),
    }));
    return { sources, labels: ['background', ...organs] };
  }

  return {
    recipe: { ...recipe, labels: undefined },
    schema,
    from,
    column: 'label',
    async readReference(entry) {
      const { organs, unlabelled, labels, findings } = await loadOrgans(entry, { fallback });
      const content = [JSON.stringify([organs, unlabelled]), labels.data];
      return { content, targets: Number(labels.data.some(Boolean)), findings };
    },
    async train(cases, options) {
      const { sources, labels } = await sourcesOf(cases);
      return pipeline.trainOrganModel(sources, { ...options, ...shared, labels });
    },
    preview: () => Promise.reject(new Error('organs have no preview')),
    countSteps({ length }, few) {
      if (steps !== undefined || length === few.cases.length) return few.steps;
      const exponent = epochs === undefined ? recipe.training.cohortExponent : 1;
      return Math.round(few.steps * (length / few.cases.length) ** exponent);
    },
  };
}
