import { TomokitError } from '@tomokit/volume';
import { checkList, checkOptions } from '@tomokit/volume/internal';
import type { NnunetModel } from './model.js';
import { readPostprocessing } from './postprocessing.js';
import { type Settings, type Stage, readSettings } from './settings.js';

/** How a model is run. Without any of these, it is run as nnU-Net runs it. */
export interface NnunetChoices {
  /** Such as `[0, 1]` or `['all']`. Default: every numbered fold. */
  readonly folds?: readonly (number | string)[];
  /** `false` turns off test-time mirroring, which is up to seven eighths of the work. */
  readonly mirror?: boolean;
  /** How the training scans were stored, such as `LPS`. Each scan is then put into that order first. */
  readonly axes?: string;
  /** The names of the only labels to keep. TotalSegmentator then runs only the networks that predict them. */
  readonly structures?: readonly string[];
  /** The bytes of a `postprocessing.pkl`. */
  readonly postprocessing?: Uint8Array;
}

export function chooseFolds(available: readonly string[], asked: NnunetChoices['folds']): string[] {
  if (asked === undefined) return [...available];
  checkList(asked, 'folds');
  const folds = [...new Set(asked.map(String))];
  const missing = folds.length > 0 ? folds.find((fold) => !available.includes(fold)) : '';
  if (missing === undefined) return folds;
  const message = `the model has no fold "${missing}": choose from ${available.join(', ')}`;
  throw new TomokitError('bad-argument', message);
}

export interface Structure {
  readonly name: string;
  readonly labels: readonly number[];
}

interface ModelNames {
  readonly labels: readonly string[];
  readonly preprocessing?: object;
}

const plainName = (name: string): string =>
  name
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, '_');

/** A model's regions, or else its labels. */
export function structuresOf({ labels, preprocessing }: ModelNames): Structure[] {
  const { regions } = (preprocessing ?? {}) as Pick<Settings, 'regions'>;
  if (regions) return Object.entries(regions).map(([name, held]) => ({ name, labels: held }));
  return labels.slice(1).map((name, i) => ({ name, labels: [i + 1] }));
}

/**
 * The label values of the named structures, with every label of a region. Matching ignores case, and treats
 * spaces and hyphens as underscores.
 */
export function findStructures(model: ModelNames, names: readonly string[]): number[] {
  checkList(names, 'structures');
  if (names.length === 0) throw new TomokitError('bad-argument', 'name at least one structure');
  const structures = structuresOf(model);
  const known = structures.map(({ name }) => name);
  const plain = known.map(plainName);
  const found = names.flatMap((name) => {
    const index = known.includes(name) ? known.indexOf(name) : plain.indexOf(plainName(name));
    if (index >= 0) return structures[index].labels;
    const stem = plainName(name).slice(0, 3);
    const alike = known.filter((other) => plainName(other).includes(stem));
    const list = (alike.length > 0 && known.length >= 20 ? alike : known).join(', ');
    throw new TomokitError('bad-argument', `the model has no structure "${name}": choose from ${list}`);
  });
  return [...new Set(found)].sort((a, b) => a - b);
}

function chooseAxes({ axes: own }: Stage, asked: string | undefined): string | null {
  if (asked === undefined) return own;
  const axes = String(asked).toUpperCase();
  if (axes.length !== 3 || ![/[RL]/, /[AP]/, /[SI]/].every((pair) => pair.test(axes))) {
    const message = `axes are three letters, one each of R or L, A or P, and S or I, such as LPS; not "${asked}"`;
    throw new TomokitError('bad-argument', message);
  }
  if (own === null || own === axes) return axes;
  throw new TomokitError(
    'bad-argument',
    `this model puts every scan into the order ${own}, and takes no other`,
  );
}

/** A copy of the model with these choices stored in its metadata, so that `importNnunet` keeps them. */
export function configureNnunet<Model extends NnunetModel>(model: Model, choices: NnunetChoices): Model {
  checkOptions(choices, '{ folds: [0] }');
  const { folds, mirror = true, axes, structures, postprocessing } = choices;
  const settings = readSettings(model);
  const { labels } = model.metadata;
  const kept = structures ? findStructures(model.metadata, structures) : settings.structures;
  const dropped = kept?.find((label) => settings.structures?.includes(label) === false);
  if (dropped) throw new TomokitError('bad-argument', `the model was imported without "${labels[dropped]}"`);
  const isNeeded = ({ outputs }: Stage) => outputs.some((label) => kept?.includes(label) ?? true);
  const stages = settings.stages.flatMap((stage, index) => {
    if (settings.totalSegmentator && settings.stages.some(isNeeded) && !isNeeded(stage)) return [];
    // A cascade's first stage may have been trained on other folds.
    const keepsOwn =
      settings.stages[index + 1]?.previousLabels > 0 &&
      folds?.some((fold) => !stage.folds.includes(`${fold}`));
    return {
      ...stage,
      folds: keepsOwn ? stage.folds : chooseFolds(stage.folds, folds),
      axes: chooseAxes(stage, axes),
      mirrorAxes: mirror ? stage.mirrorAxes : [],
    };
  });
  const preprocessing: Settings = {
    ...settings,
    stages,
    ...(kept && { structures: kept }),
    ...(postprocessing && { postprocessing: readPostprocessing(postprocessing, labels.length) }),
  };
  return { ...model, metadata: { ...model.metadata, preprocessing } };
}
