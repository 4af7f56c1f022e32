import { type ModelFile, joinModels } from '@tomokit/model-file';
import { checkModel, parseSettings } from '@tomokit/model-file/internal';
import { initUNetWeights } from '@tomokit/unet3d';
import { TomokitError, createRandom } from '@tomokit/volume';
import { checkList, checkOptions } from '@tomokit/volume/internal';
import { z } from 'zod';
import { checkThreshold } from './detections.js';
import { type AneurysmPresetName, resolveRecipe } from './presets.js';
import { type AneurysmRecipe, type Processing, processingSchema, thresholdSchema } from './recipe.js';
import { type ScanKind, angiograms, joinKinds, scanKindSchema } from './scan-kind.js';
import { channelCount } from './shape-channels.js';
import { streams } from './streams.js';

export const channelNames = ['TOF-MRA'];

/** The options of `initAneurysmModel`. */
export interface AneurysmInitOptions {
  /** A name, or a recipe of your own. Default `default`. */
  readonly preset?: AneurysmPresetName | AneurysmRecipe;
  /** Default 0. */
  readonly seed?: number;
}

/** An untrained model: the one that training with this preset and seed starts from. */
export function initAneurysmModel(options: AneurysmInitOptions = {}): ModelFile {
  checkOptions(options, "{ preset: 'tiny' }");
  const { preset = 'default', seed = 0 } = options;
  const recipe = resolveRecipe(preset);
  const architecture = { inputChannels: channelCount(recipe.processing), classes: 1, ...recipe.network };
  return {
    metadata: {
      task: 'aneurysm',
      architecture,
      preprocessing: recipe.processing,
      labels: ['background', 'aneurysm'],
      threshold: recipe.threshold,
      card: {
        use: 'Finds intracranial aneurysms in time-of-flight MR angiograms. For research, not for diagnosis.',
        preset: typeof preset === 'string' ? preset : 'custom',
        seed,
        trainedSteps: 0,
      },
    },
    weights: initUNetWeights(architecture, createRandom(seed, streams.weights), recipe.training),
  };
}

const metadataSchema = z.object({
  architecture: z.object({ inputChannels: z.int(), classes: z.literal(1) }),
  preprocessing: processingSchema,
  threshold: thresholdSchema,
  card: z.object({ trainedSteps: z.unknown().optional(), trainedOn: scanKindSchema.default(angiograms) }),
});

/** The checked settings of prediction. */
export function readSettings(model: ModelFile): {
  processing: Processing;
  threshold: number;
  untrained: boolean;
  trainedOn: ScanKind;
} {
  checkModel(model);
  const { metadata } = model;
  if (metadata.task !== 'aneurysm') {
    throw new TomokitError('bad-input', `this model's task is "${metadata.task}": choose an aneurysm model`);
  }
  const { architecture, preprocessing, threshold, card } = parseSettings(
    metadataSchema,
    metadata,
    "the model's metadata",
  );
  if (architecture.inputChannels !== channelCount(preprocessing)) {
    throw new TomokitError(
      'bad-input',
      "the model is damaged: its shapeScalesMm do not fit its network's input",
    );
  }
  return {
    processing: preprocessing,
    threshold,
    untrained: card.trainedSteps === 0,
    trainedOn: card.trainedOn,
  };
}

/**
 * Joins models with the same network and processing into an ensemble. It accepts scans like those that any
 * member was trained on.
 */
export function joinAneurysmModels(
  models: readonly ModelFile[],
  { threshold }: { readonly threshold?: number } = {},
): ModelFile {
  checkList(models, 'the models');
  if (threshold !== undefined) checkThreshold(threshold);
  const settings = models.map(readSettings);
  const { metadata, weights } = joinModels(models, { threshold });
  // One member's numbers of cases and aneurysms do not apply to the ensemble.
  const card = Object.entries(metadata.card).filter(([key]) => key !== 'cases' && key !== 'aneurysms');
  const trainedOn = settings.map(({ trainedOn }) => trainedOn).reduce(joinKinds);
  return { metadata: { ...metadata, card: { ...Object.fromEntries(card), trainedOn } }, weights };
}
