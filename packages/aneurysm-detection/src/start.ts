import { type ModelFile, modelMembers } from '@tomokit/model-file';
import { parseUNetConfig } from '@tomokit/unet3d';
import { TomokitError } from '@tomokit/volume';
import { type InitOptions, initAneurysmModel, readSettings } from './model.js';
import { type AneurysmPresetName, aneurysmPresets, resolveRecipe } from './presets.js';
import type { AneurysmRecipe } from './recipe.js';
import { channelCount } from './shape-channels.js';

export interface StartOptions extends InitOptions {
  /**
   * A model to fine-tune. A named preset then keeps this model's network, processing and threshold. With no
   * preset, the model's own recipe is used.
   */
  readonly from?: ModelFile;
  /** Either of these replaces the recipe's duration. */
  readonly steps?: number;
  readonly epochs?: number;
}

function recipeOfCard({ metadata }: ModelFile): AneurysmRecipe {
  const { preset = '', recipe } = metadata.card as { preset?: string; recipe?: Partial<AneurysmRecipe> };
  const named =
    aneurysmPresets[Object.hasOwn(aneurysmPresets, preset) ? (preset as AneurysmPresetName) : 'default'];
  return {
    ...named,
    ...recipe,
    training: { ...aneurysmPresets.paper.training, ...(recipe ?? named).training },
  };
}

function baseRecipe({ preset, from }: StartOptions): AneurysmRecipe {
  if (!from) return resolveRecipe(preset ?? 'default');
  const { processing, threshold } = readSettings(from);
  const { baseWidth, levels } = parseUNetConfig(from.metadata.architecture);
  const recipe = resolveRecipe(preset ?? recipeOfCard(from));
  if (typeof preset !== 'object') return { ...recipe, network: { baseWidth, levels }, processing, threshold };
  const { network } = recipe;
  const sameInput = channelCount(recipe.processing) === channelCount(processing);
  if (sameInput && network.baseWidth === baseWidth && network.levels === levels) return recipe;
  throw new TomokitError(
    'bad-input',
    'fine-tuning cannot change network, pooled, or how many shapeScalesMm there are',
  );
}

/** The checked recipe that training with these options follows. */
export function aneurysmRecipeFor(options: StartOptions = {}): AneurysmRecipe {
  const { steps, epochs } = options;
  const recipe = baseRecipe(options);
  const duration = steps ?? epochs;
  if (duration === undefined) return recipe;
  if (steps !== undefined && epochs !== undefined) {
    throw new TomokitError('bad-argument', 'give steps or epochs, not both');
  }
  const durationUnit = steps === undefined ? 'epochs' : 'steps';
  if (!Number.isInteger(duration) || duration < 1) {
    throw new TomokitError(
      'bad-argument',
      `${durationUnit} must be a whole number from 1 up, not ${duration}`,
    );
  }
  return { ...recipe, training: { ...recipe.training, duration, durationUnit } };
}

/** The model before the first step. Of an ensemble, the first member goes on learning. */
export function startingModel(recipe: AneurysmRecipe, options: StartOptions): ModelFile {
  const { seed, from, preset = from ? recipe : 'default' } = options;
  const { metadata, weights } = initAneurysmModel({ preset: recipe, seed });
  const card = { ...metadata.card, preset: typeof preset === 'string' ? preset : 'custom' };
  return { metadata: { ...metadata, card }, weights: from ? modelMembers(from)[0].weights : weights };
}
