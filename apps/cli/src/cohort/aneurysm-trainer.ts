import { isDeepStrictEqual } from 'node:util';
import type { AneurysmRecipe } from '@tomokit/aneurysm-detection';
import type { Finding } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { type StoredModel, choosePreset } from '../models.js';
import { printNote } from '../output.js';
import { renderPatches, startGallery } from './patch-gallery.js';
import { changeRecipe } from './recipe.js';
import type { Trainer, TrainerChoice } from './trainer.js';
import { type CheckedCase, asDataset, withHashes } from './training-cases.js';

const onFinding = ({ severity, message }: Finding) =>
  severity === 'warning' && printNote(`warning: ${message}`);

const sizeOf = (cases: readonly CheckedCase[]) => ({
  cases: cases.length,
  aneurysms: cases.reduce((sum, { targets }) => sum + targets, 0),
});

export async function aneurysmTrainer(choice: TrainerChoice, from?: StoredModel): Promise<Trainer> {
  const pipeline = await import('@tomokit/aneurysm-detection');
  const { aneurysmPresets, aneurysmRecipeFor, aneurysmRecipeSchema: schema } = pipeline;
  const { aneurysmCases, loadLesions } = await import('@tomokit/datasets/node');
  const { steps, epochs } = choice;
  const name = choice.preset === undefined ? undefined : choosePreset(aneurysmPresets, choice.preset);
  const start = () => aneurysmRecipeFor({ preset: name, from });
  const named = from ? await aboutFile(from.path, start) : start();
  const base = (choice.base as AneurysmRecipe | undefined) ?? named;
  const check = (preset: AneurysmRecipe) => aneurysmRecipeFor({ preset, from });
  const changed = await changeRecipe(base, choice, schema, check);
  const shared = {
    preset: isDeepStrictEqual(changed, named) ? name : changed,
    from,
    steps,
    epochs,
    onFinding,
  };
  const recipe = aneurysmRecipeFor(shared);
  return {
    base,
    recipe,
    schema,
    from,
    column: 'annotation',
    async readReference(entry) {
      const { aneurysms, ignored, findings } = await loadLesions(entry);
      return { content: [JSON.stringify([aneurysms, ignored])], targets: aneurysms.length, findings };
    },
    async train(cases, { hashes, ...options }) {
      const show = options.out === undefined ? undefined : startGallery(options.out);
      return pipeline.trainAneurysmModel(withHashes(await aneurysmCases(asDataset(cases)), hashes), {
        ...options,
        ...shared,
        async onStep(record, patches) {
          options.onStep(record);
          await show?.(record.step, patches);
        },
      });
    },
    preview: async (cases, options) =>
      renderPatches(
        await pipeline.previewAneurysmPatches(await aneurysmCases(asDataset(cases)), {
          ...options,
          ...shared,
        }),
      ),
    countSteps: (cases, few) =>
      pipeline.estimateAneurysmSteps(recipe, sizeOf(cases), { ...sizeOf(few.cases), steps: few.steps }),
  };
}
