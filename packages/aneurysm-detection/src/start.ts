import type { ModelFile } from '@tomokit/model-file';
import type { LengthOptions } from '@tomokit/training';
import { checkDuration } from '@tomokit/training/internal';
import { parseUNetConfig } from '@tomokit/unet3d';
import { TomokitError } from '@tomokit/volume';
import { checkOptions } from '@tomokit/volume/internal';
import { type AneurysmInitOptions, readSettings } from './model.js';
import { type AneurysmPresetName, aneurysmPresets, resolveRecipe } from './presets.js';
import type { AneurysmRecipe } from './recipe.js';
import { channelCount } from './shape-channels.js';

/** The options that determine a training run's configuration. */
export interface AneurysmStartOptions extends AneurysmInitOptions, LengthOptions {
  /**
   * A model to fine-tune. A named preset then keeps this model's network, processing and threshold. With no
   * preset, the model's own recipe is used.
   */
  readonly from?: ModelFile;
}

/** The card of an untrained model, or of a starter, may name only a preset. */
function recipeOfCard({ metadata }: ModelFile): AneurysmRecipe | AneurysmPresetName {
  const { preset = '', recipe } = metadata.card as { preset?: string; recipe?: AneurysmRecipe };
  return recipe ?? (Object.hasOwn(aneurysmPresets, preset) ? (preset as AneurysmPresetName) : 'default');
}

function baseRecipe({ preset, from }: AneurysmStartOptions): AneurysmRecipe {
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

/** The validated configuration that training with these options would use. */
export function aneurysmRecipeFor(options: AneurysmStartOptions = {}): AneurysmRecipe {
  checkOptions(options, "{ preset: 'tiny' }");
  checkDuration(options);
  const { steps, epochs } = options;
  const recipe = baseRecipe(options);
  const duration = steps ?? epochs;
  if (duration === undefined) return recipe;
  const durationUnit = steps === undefined ? 'epochs' : 'steps';
  return { ...recipe, training: { ...recipe.training, duration, durationUnit } };
}
