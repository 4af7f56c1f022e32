import { type ModelFile, type Weights, joinModels, modelMembers } from '@tomokit/model-file';
import { checkModel, parseSettings } from '@tomokit/model-file/internal';
import { surfSize } from '@tomokit/pointcloud-features';
import {
  type BaselineConfig,
  type ImplicitUNetConfig,
  type SconetConfig,
  initImplicitUNetWeights,
  parseImplicitUNetConfig,
  checkPatchSize,
  initBaselineWeights,
  initSconetWeights,
  parseBaselineConfig,
  parseSconetConfig,
} from '@tomokit/sconet';
import { type Random, TomokitError, createRandom } from '@tomokit/volume';
import { checkList, checkOptions } from '@tomokit/volume/internal';
import type { ZodType } from 'zod';
import { type BaselinePreprocessing, baselinePreprocessing } from './baselines/settings.js';
import { meanConfidence } from './implicit/confidence.js';
import { type ImplicitPreprocessing, implicitPreprocessing } from './implicit/settings.js';
import { type OrganPreset, type OrganPresetOptions, resolvePreset } from './presets.js';
import { type OrganPreprocessing, sconetPreprocessing } from './sconet/settings.js';
import { type TrainedOn, labelsSchema } from './settings.js';
import { describeCohort } from './trained-on.js';

/** The options of `initOrganModel`. */
export interface OrganInitOptions extends OrganPresetOptions {
  /** Default 0. */
  readonly seed?: number;
}

export type ModelSettings = { readonly labels: readonly string[] } & (
  | { readonly family: 'sconet'; readonly config: SconetConfig; readonly preprocessing: OrganPreprocessing }
  | {
      readonly family: 'baseline';
      readonly config: BaselineConfig;
      readonly preprocessing: BaselinePreprocessing;
    }
  | {
      readonly family: 'implicit';
      readonly config: ImplicitUNetConfig;
      readonly preprocessing: ImplicitPreprocessing;
    }
);

type NetworkConfig = ModelSettings['config'];

/** An architecture with no `kind` is SCONet. */
function parseConfig(architecture: object): NetworkConfig {
  if (!('kind' in architecture)) return parseSconetConfig(architecture);
  return (architecture.kind === 'implicit-unet' ? parseImplicitUNetConfig : parseBaselineConfig)(
    architecture,
  );
}

export function networkConfig(preset: OrganPreset): NetworkConfig {
  const { architecture, preprocessing, labels } = preset;
  const sized = { ...architecture, classes: labels.length };
  const config = parseConfig('kind' in sized ? sized : { ...sized, descriptorSize: surfSize });
  if ('kind' in config && 'patchVoxels' in preprocessing) checkPatchSize(config, preprocessing.patchVoxels);
  return config;
}

export function assembleModel(
  preset: OrganPreset,
  weights: Weights,
  card: object,
  trainedOn?: TrainedOn,
): ModelFile {
  return {
    metadata: {
      task: 'organs',
      architecture: networkConfig(preset),
      preprocessing: { ...preset.preprocessing, ...(trainedOn && { trainedOn }) },
      labels: preset.labels,
      card: { ...card, use: 'Research only. Not a medical device.' },
    },
    weights,
  };
}

/** What prediction needs of a model's metadata, checked. */
export function readModelSettings(model: ModelFile): ModelSettings {
  checkModel(model);
  const { metadata } = model;
  const { task, architecture, preprocessing } = metadata;
  if (task !== 'organs') {
    throw new TomokitError('bad-input', `this model is for the task "${task}": use one for organs`);
  }
  const config = parseConfig(architecture);
  const labels = parseSettings(labelsSchema, metadata.labels, "the model's list of labels");
  if (labels.length !== config.classes) {
    throw new TomokitError(
      'bad-input',
      `the model names ${labels.length} labels for ${config.classes} classes`,
    );
  }
  const what = "the model's preprocessing";
  const read = <T>(schema: ZodType<T>) => ({
    labels,
    preprocessing: parseSettings(schema, preprocessing, what),
  });
  if (!('kind' in config)) return { family: 'sconet', config, ...read(sconetPreprocessing) };
  if (config.kind !== 'implicit-unet') return { family: 'baseline', config, ...read(baselinePreprocessing) };
  const settings = read(implicitPreprocessing);
  checkPatchSize(config, settings.preprocessing.patchVoxels);
  return { family: 'implicit', config, ...settings };
}

export function presetName({ preset = 'default' }: OrganPresetOptions): string {
  return typeof preset === 'string' ? preset : 'custom';
}

function initWeights(config: NetworkConfig, random: Random): Weights {
  if (!('kind' in config)) return initSconetWeights(config, random);
  return config.kind === 'implicit-unet'
    ? initImplicitUNetWeights(config, random)
    : initBaselineWeights(config, random);
}

/** An untrained model. */
export function initOrganModel(options: OrganInitOptions = {}): ModelFile {
  checkOptions(options, "{ preset: 'tiny' }");
  const { seed = 0 } = options;
  const preset = resolvePreset(options);
  const weights = initWeights(networkConfig(preset), createRandom(seed));
  return assembleModel(preset, weights, { origin: 'untrained', preset: presetName(options), seed });
}

/** The trainable parameters of a model's network; for an ensemble, of one member. */
export function countOrganParameters(model: ModelFile): number {
  return Object.values(modelMembers(model)[0].weights).reduce((sum, { data }) => sum + data.length, 0);
}

/** An ensemble of models with one network, preprocessing and list of labels. It expects the scans that any was trained on. */
export function joinOrganModels(models: readonly ModelFile[]): ModelFile {
  checkList(models, 'the models');
  const settings = models.map((model) => readModelSettings(model).preprocessing);
  const seen = settings.flatMap(({ trainedOn }) => trainedOn ?? []);
  const trainedOn = seen.length > 0 ? describeCohort(seen) : undefined;
  const confidences = settings.map((own) => ('confidence' in own ? own.confidence : undefined));
  const [isJudged, confidence] = [confidences.some(Boolean), meanConfidence(confidences)];
  const { metadata, weights } = joinModels(
    models.map(({ metadata, weights }, i) => ({
      metadata: {
        ...metadata,
        preprocessing: { ...settings[i], ...(trainedOn && { trainedOn }), ...(isJudged && { confidence }) },
      },
      weights,
    })),
  );
  // The count of one member's cases says nothing of the whole.
  const card = Object.entries(metadata.card).filter(([key]) => key !== 'cases');
  return { metadata: { ...metadata, card: Object.fromEntries(card) }, weights };
}
