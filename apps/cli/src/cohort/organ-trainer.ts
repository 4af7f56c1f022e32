import type { Case } from '@tomokit/datasets';
import { printNote } from '../output.js';
import { type RecipeChoice, chooseRecipe } from './recipe.js';
import type { Trainer } from './trainers.js';

/** Learns the organs that the data set names. Numbers that nothing names are AbdomenCT-1K's. */
export async function organTrainer(choice: RecipeChoice): Promise<Trainer> {
  const { listOrgans, loadOrgans } = await import('@tomokit/datasets/node');
  const {
    initOrganModel,
    organNames: fallback,
    organPresets,
    trainOrganModel,
  } = await import('@tomokit/organ-segmentation');
  const { readVolume } = await import('@tomokit/volume-io/node');
  const preset = await chooseRecipe(organPresets, choice, (preset) => initOrganModel({ preset }));
  return {
    column: 'label',
    readReference: (entry) => loadOrgans(entry, { fallback }),
    async train(cases, options) {
      const organs = await listOrgans(cases, fallback);
      const toSource = (entry: Case) => ({
        name: entry.name,
        load: async () => ({
          scan: await readVolume(entry.image),
          ...(await loadOrgans(entry, { organs, fallback })),
        }),
      });
      return trainOrganModel(cases.map(toSource), {
        ...options,
        preset,
        labels: ['background', ...organs],
        onFinding: ({ severity, message }) => printNote(`${severity}: ${message}`),
      });
    },
  };
}
