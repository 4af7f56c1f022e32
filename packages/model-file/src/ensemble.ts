import { TomokitError } from '@tomokit/volume';
import { checkList } from '@tomokit/volume/internal';
import { joinCards } from './card.js';
import { type ModelFile, type ModelMetadata, checkModel } from './model.js';
import { trainingScansOf } from './training-scans.js';
import type { Weights } from './weights.js';

/** Metadata to set on an ensemble, instead of taking it from the members. */
export type EnsembleMetadata = Partial<Pick<ModelMetadata, 'preprocessing' | 'threshold' | 'card'>>;

const sortedJson = (value: unknown): string | undefined =>
  JSON.stringify(value, (_, part: unknown) =>
    part instanceof Object && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );

/** Splits an ensemble into single models that share its metadata. A single model gives `[model]`. */
export function modelMembers(model: ModelFile): ModelFile[] {
  checkModel(model);
  const { members: count, ...metadata } = model.metadata;
  if (count === undefined) return [model];
  const members = Array.from({ length: count }, (): ModelFile => ({ metadata, weights: {} }));
  for (const [name, weight] of Object.entries(model.weights)) {
    const [, index, ownName] = /^(0|[1-9]\d*)\/(.+)$/.exec(name) ?? [];
    if (!(Number(index) < count)) {
      throw new TomokitError('bad-input', `the ensemble is damaged: weight "${name}" belongs to no member`);
    }
    members[Number(index)].weights[ownName] = weight;
  }
  return members;
}

/** Loads a network for each member. If one fails, those already loaded are disposed. */
export function loadMembers<Network extends { dispose(): void }>(
  model: ModelFile,
  load: (weights: Weights) => Network,
): Network[] {
  const networks: Network[] = [];
  try {
    for (const { weights } of modelMembers(model)) networks.push(load(weights));
    return networks;
  } catch (error) {
    for (const network of networks) network.dispose();
    throw error;
  }
}

/**
 * Joins models into one ensemble. They must have the same task, architecture and labels, and the same
 * preprocessing and threshold unless `own` sets those. Its card has the credits and training scans of all.
 */
export function joinModels(models: readonly ModelFile[], own: EnsembleMetadata = {}): ModelFile {
  checkList(models, 'the models');
  const members = models.flatMap(modelMembers);
  if (members.length === 0) throw new TomokitError('bad-argument', 'an ensemble needs at least one model');
  const first = members[0].metadata;
  const chosen = (['preprocessing', 'threshold'] as const).filter((key) => own[key] === undefined);
  for (const key of ['task', 'architecture', 'labels', ...chosen] as const) {
    if (members.every(({ metadata }) => sortedJson(metadata[key]) === sortedJson(first[key]))) continue;
    throw new TomokitError('bad-input', `these models cannot be joined: they differ in their ${key}`);
  }
  const scans = members.map(trainingScansOf).filter((list) => list !== undefined);
  const { preprocessing = first.preprocessing, threshold = first.threshold } = own;
  const card = own.card ?? joinCards(models.map(({ metadata }) => metadata.card));
  const metadata = {
    ...first,
    preprocessing,
    ...(threshold !== undefined && { threshold }),
    card: { ...card, ...(scans.length > 0 && { trainingScans: [...new Set(scans.flat())].sort() }) },
  };
  if (members.length === 1) return { metadata, weights: members[0].weights };
  const weights = members.flatMap(({ weights }, index) =>
    Object.entries(weights).map(([name, weight]) => [`${index}/${name}`, weight] as const),
  );
  return { metadata: { ...metadata, members: members.length }, weights: Object.fromEntries(weights) };
}
