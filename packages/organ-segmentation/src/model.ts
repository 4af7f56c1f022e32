import { type ModelFile, type Weights, joinModels, modelMembers, parseSettings } from '@tomokit/model-file';
import { surfSize } from '@tomokit/pointcloud-features';
import {
  type BaselineConfig,
  type SconetConfig,
  checkPatchSize,
  initBaselineWeights,
  initSconetWeights,
  parseBaselineConfig,
  parseSconetConfig,
} from '@tomokit/sconet';
import { TomokitError, createRandom } from '@tomokit/volume';
import { type BaselinePreprocessing, baselinePreprocessing } from './baseline-settings.js';
import { type OrganPreset, type PresetOptions, isBaseline, resolvePreset } from './presets.js';
import { type OrganPreprocessing, sconetPreprocessing } from './sconet-settings.js';
import { type TrainedOn, labelsSchema } from './settings.js';
import { describeCohort } from './trained-on.js';

export interface InitOptions extends PresetOptions {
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
);

export function networkConfig(preset: OrganPreset): SconetConfig | BaselineConfig {
  const sized = { ...preset.architecture, classes: preset.labels.length };
  if (!isBaseline(preset)) return parseSconetConfig({ ...sized, descriptorSize: surfSize });
  const config = parseBaselineConfig(sized);
  checkPatchSize(config, preset.preprocessing.patchVoxels);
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

/** What prediction needs of a model's metadata, checked. An architecture with no `kind` is SCONet. */
export function readModelSettings({ metadata }: ModelFile): ModelSettings {
  const { task, architecture, preprocessing } = metadata;
  if (task !== 'organs') {
    throw new TomokitError('bad-input', `this model is for the task "${task}": use one for organs`);
  }
  const config = 'kind' in architecture ? parseBaselineConfig(architecture) : parseSconetConfig(architecture);
  const labels = parseSettings(labelsSchema, metadata.labels, "the model's list of labels");
  if (labels.length !== config.classes) {
    throw new TomokitError(
      'bad-input',
      `the model names ${labels.length} labels for ${config.classes} classes`,
    );
  }
  const what = "the model's preprocessing";
  return 'kind' in config
    ? {
        family: 'baseline',
        config,
        labels,
        preprocessing: parseSettings(baselinePreprocessing, preprocessing, what),
      }
    : {
        family: 'sconet',
        config,
        labels,
        preprocessing: parseSettings(sconetPreprocessing, preprocessing, what),
      };
}

export function presetName({ preset = 'default' }: PresetOptions): string {
  return typeof preset === 'string' ? preset : 'custom';
}

/** An untrained model. */
export function initOrganModel(options: InitOptions = {}): ModelFile {
  const { seed = 0 } = options;
  const preset = resolvePreset(options);
  const [config, random] = [networkConfig(preset), createRandom(seed)];
  const weights = 'kind' in config ? initBaselineWeights(config, random) : initSconetWeights(config, random);
  return assembleModel(preset, weights, { origin: 'untrained', preset: presetName(options), seed });
}

/** The trainable parameters of a model's network; for an ensemble, of one member. */
export function countOrganParameters(model: ModelFile): number {
  return Object.values(modelMembers(model)[0].weights).reduce((sum, { data }) => sum + data.length, 0);
}

/** An ensemble of models with one network, preprocessing and list of labels. It expects the scans that any was trained on. */
export function joinOrganModels(models: readonly ModelFile[]): ModelFile {
  const settings = models.map((model) => readModelSettings(model).preprocessing);
  const seen = settings.flatMap(({ trainedOn }) => trainedOn ?? []);
  const trainedOn = seen.length > 0 ? describeCohort(seen) : undefined;
  const { metadata, weights } = joinModels(
    models.map(({ metadata, weights }, i) => ({
      metadata: { ...metadata, preprocessing: { ...settings[i], ...(trainedOn && { trainedOn }) } },
      weights,
    })),
  );
  // The count of one member's cases says nothing of the whole.
  const card = Object.entries(metadata.card).filter(([key]) => key !== 'cases');
  return { metadata: { ...metadata, card: Object.fromEntries(card) }, weights };
}
