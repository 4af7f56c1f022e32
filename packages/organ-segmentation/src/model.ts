// An organ model's metadata.
import { type ModelFile, type ModelMetadata, joinModels } from '@tomokit/model-file';
import { checkModel, parseSettings } from '@tomokit/model-file/internal';
import { labelsSchema } from '@tomokit/segmentation/internal';
import { TomokitError } from '@tomokit/volume';
import type { BasePreset, ModelSettings, OrganParts } from './parts.js';
import { describeCohort } from './trained-on.js';

/** An architecture with no `kind` is SCONet. */
export const kindOf = (architecture: unknown): string =>
  (Object(architecture) as { kind?: string }).kind ?? 'sconet';

export function checkIsForOrgans(model: ModelFile): void {
  checkModel(model);
  const { task } = model.metadata;
  if (task === 'organs') return;
  throw new TomokitError('bad-input', `this model is for the task "${task}": use one for organs`);
}

export function metadataOf(parts: OrganParts, preset: BasePreset, card: object): ModelMetadata {
  const { architecture, preprocessing, labels } = preset;
  return {
    task: 'organs',
    architecture: parts.parseNetwork({ ...architecture, classes: labels.length }, preprocessing),
    preprocessing,
    labels,
    card: { ...card, use: 'Research only. Not a medical device.' },
  };
}

export function readSettings(
  parts: OrganParts,
  model: ModelFile,
): ModelSettings<BasePreset, { classes: number }> {
  checkIsForOrgans(model);
  const { metadata } = model;
  const kind = kindOf(metadata.architecture);
  if (!parts.kinds.includes(kind)) {
    throw new TomokitError('bad-input', `this model's architecture is ${kind}, not ${parts.name}`);
  }
  const what = "the model's preprocessing";
  const preprocessing = parseSettings(parts.schema.shape.preprocessing, metadata.preprocessing, what);
  const config = parts.parseNetwork(metadata.architecture, preprocessing);
  const labels = parseSettings(labelsSchema, metadata.labels, "the model's list of labels");
  if (labels.length === config.classes) return { labels, config, preprocessing };
  throw new TomokitError(
    'bad-input',
    `the model names ${labels.length} labels for ${config.classes} classes`,
  );
}

/** A model's own architecture, preprocessing and labels, with the default training for its network. */
export function presetOf(parts: OrganParts, model: ModelFile): BasePreset {
  const { config, preprocessing, labels } = readSettings(parts, model);
  const base = parts.presets[kindOf(config)] ?? parts.presets.default;
  const architecture = Object.fromEntries(Object.entries(config).filter(([key]) => key in base.architecture));
  return parseSettings(parts.schema, { ...base, architecture, preprocessing, labels }, 'the preset');
}

export function joinWith(parts: OrganParts, models: readonly ModelFile[]): ModelFile {
  const settings = models.map((model) => readSettings(parts, model).preprocessing);
  const seen = settings.flatMap(({ trainedOn }) => trainedOn ?? []);
  const shared = {
    ...(seen.length > 0 && { trainedOn: describeCohort(seen) }),
    ...parts.joinCalibrations?.(settings),
  };
  const { metadata, weights } = joinModels(
    models.map(({ metadata, weights }, i) => ({
      metadata: { ...metadata, preprocessing: { ...settings[i], ...shared } },
      weights,
    })),
  );
  // One member's number of training cases does not apply to the ensemble.
  const card = Object.entries(metadata.card).filter(([key]) => key !== 'cases');
  return { metadata: { ...metadata, card: Object.fromEntries(card) }, weights };
}
