import { type ModelFile, type Weights, parseSettings } from '@tomokit/model-file';
import { surfSize } from '@tomokit/pointcloud-features';
import { type SconetConfig, initSconetWeights, parseSconetConfig } from '@tomokit/sconet';
import { TomokitError, createRandom } from '@tomokit/volume';
import { type PresetOptions, resolvePreset } from './presets.js';
import { type OrganPreprocessing, type OrganPreset, labelsSchema, preprocessingSchema } from './settings.js';

export interface InitOptions extends PresetOptions {
  /** Default 0. */
  readonly seed?: number;
}

export interface ModelSettings {
  readonly config: SconetConfig;
  readonly preprocessing: OrganPreprocessing;
  readonly labels: readonly string[];
}

export function networkConfig({ architecture, labels }: OrganPreset): SconetConfig {
  return parseSconetConfig({ ...architecture, descriptorSize: surfSize, classes: labels.length });
}

export function assembleModel(preset: OrganPreset, weights: Weights, card: object): ModelFile {
  const { preprocessing, labels } = preset;
  return {
    metadata: {
      task: 'organs',
      architecture: networkConfig(preset),
      preprocessing,
      labels,
      card: { ...card, use: 'Research only. Not a medical device.' },
    },
    weights,
  };
}

/** What prediction needs of a model's metadata, checked. */
export function readModelSettings({ metadata }: ModelFile): ModelSettings {
  if (metadata.task !== 'organs') {
    throw new TomokitError('bad-input', `this model is for the task "${metadata.task}": use one for organs`);
  }
  const config = parseSconetConfig(metadata.architecture);
  const labels = parseSettings(labelsSchema, metadata.labels, "the model's list of labels");
  if (labels.length !== config.classes) {
    throw new TomokitError(
      'bad-input',
      `the model names ${labels.length} labels for ${config.classes} classes`,
    );
  }
  const preprocessing = parseSettings(
    preprocessingSchema,
    metadata.preprocessing,
    "the model's preprocessing",
  );
  return { config, preprocessing, labels };
}

export function presetName({ preset = 'default' }: PresetOptions): string {
  return typeof preset === 'string' ? preset : 'custom';
}

/** An untrained model. */
export function initOrganModel(options: InitOptions = {}): ModelFile {
  const { seed = 0 } = options;
  const preset = resolvePreset(options);
  const weights = initSconetWeights(networkConfig(preset), createRandom(seed));
  return assembleModel(preset, weights, { origin: 'untrained', preset: presetName(options), seed });
}
