// Where training starts: from scratch, or from a model that must keep what it knows.
import { type ModelFile, type Weights, modelMembers } from '@tomokit/model-file';
import { checkTraining, loadCase } from '@tomokit/training/internal';
import { TomokitError, labelMapOn, reportProgress } from '@tomokit/volume';
import { aboutFile, allowableCodes, checkOptions, warning } from '@tomokit/volume/internal';
import { type OrganInitOptions, initOrganModel, readModelSettings } from './model.js';
import { assertKeepsSides, sidesOf, withSides } from './organ-sides.js';
import { type LabelledScan, type TaughtScan, surveyLabels } from './prepare-case.js';
import { type OrganCohortOptions, type OrganCase, outlinedAnywhere } from './prepare-cohort.js';
import { type OrganPreset, organPresets, resolvePreset } from './presets.js';
import { createSegmenter } from './segmenter.js';

/** What decides the recipe of a training. */
export interface OrganStartOptions extends OrganInitOptions {
  /**
   * A model to fine-tune. Its architecture and preprocessing are kept, so only the preset's `training` counts.
   * `labels` names the values of the new maps, by default as the model does. Organs are matched by name.
   */
  readonly from?: ModelFile;
}

/** A new organ starts as the background does, this many logits below it. */
const newOrganHandicap = 3;

const nameKey = (name: string): string =>
  name
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]/g, '');
const labelOf = (name: string, names: readonly string[]): number =>
  names.findIndex((other, label) => label > 0 && nameKey(other) === nameKey(name));

/** The names of the values in the cases' maps. */
function givenLabels(from: ModelFile, { labels, preset }: OrganStartOptions): readonly string[] {
  return labels ?? (typeof preset === 'object' ? preset.labels : from.metadata.labels);
}

/** A model's own architecture, preprocessing and labels, with the default training for its network. */
export function organPresetOf(model: ModelFile): OrganPreset {
  const { config, preprocessing, labels } = readModelSettings(model);
  const kind = 'kind' in config ? config.kind : 'sconet';
  const base = organPresets[kind === 'implicit-unet' ? 'default' : kind];
  const architecture = Object.fromEntries(Object.entries(config).filter(([key]) => key in base.architecture));
  return resolvePreset({ preset: { ...base, architecture, preprocessing, labels } as OrganPreset });
}

/** Checks the call, and takes `labels` from the cases if they name their values. */
export function optionsFor<Options extends OrganStartOptions>(
  cases: readonly OrganCase[],
  options: Options,
): Options {
  checkTraining(cases, options, 'organCases');
  const labels = options.labels ?? cases.find(({ names }) => names)?.names;
  const other = cases.find(({ names }) => names && String(names.slice(1)) !== String(labels?.slice(1)));
  if (!other) return { ...options, labels };
  throw new TomokitError(
    'bad-argument',
    `the values of ${other.name} are ${String(other.names)}, not ${String(labels)}: all cases must number the organs alike`,
  );
}

/**
 * The checked recipe that training with these options follows. With `from`, new organs come after that model's,
 * and the sides of an organ replace its one label for both.
 */
export function organRecipeFor(options: OrganStartOptions = {}): OrganPreset {
  checkOptions(options, "{ preset: 'tiny' }");
  const { from, preset = 'default' } = options;
  if (!from) return resolvePreset(options);
  const own = organPresetOf(from);
  // With no preset, a model goes on as it was trained.
  const { training = own.training }: Partial<OrganPreset> = options.preset ? {} : from.metadata.card;
  const asked = resolvePreset({
    preset: preset === 'default' ? ({ ...own, training } as OrganPreset) : preset,
    labels: givenLabels(from, options),
  });
  const [network, askedNetwork] = [own, asked].map(({ architecture }) =>
    'kind' in architecture ? architecture.kind : 'SCONet',
  );
  if (network !== askedNetwork) {
    throw new TomokitError(
      'bad-argument',
      `the preset is for ${askedNetwork}, and the model to fine-tune is ${network}: choose one of its presets`,
    );
  }
  assertKeepsSides(own.labels, asked.labels);
  const labels = [...own.labels];
  let settings = { preprocessing: own.preprocessing, training: asked.training };
  for (const [label, pair] of own.labels.entries()) {
    const sides = sidesOf(pair, asked.labels).filter((side) => labelOf(side, own.labels) < 0);
    if (label === 0 || sides.length === 0) continue;
    labels[label] = sides[0];
    settings = withSides(settings, pair, sides);
  }
  for (const name of asked.labels.slice(1)) if (labelOf(name, labels) < 0) labels.push(name);
  return { ...own, ...settings, labels } as OrganPreset;
}

/** For each of `names` that is a side of one of the model's organs, the label of that organ. */
function partedPairs(from: ModelFile, names: readonly string[]): Map<number, number> {
  return new Map(
    from.metadata.labels.flatMap((pair, label) =>
      pair === names[label] ? [] : sidesOf(pair, names).map((side) => [names.indexOf(side), label] as const),
    ),
  );
}

/** Of an ensemble, the first member goes on learning. Each side starts as the model's label for both. */
export function startingWeights(preset: OrganPreset, { from, seed }: OrganStartOptions): Weights {
  if (!from) return initOrganModel({ preset, seed }).weights;
  const { weights } = modelMembers(from)[0];
  const [known, classes] = [from.metadata.labels.length, preset.labels.length];
  const head = 'decoder.output.bias' in weights ? 'decoder.output' : 'unet.output';
  const pairs = partedPairs(from, preset.labels);
  const widened = Object.entries(weights).map(([name, weight]) => {
    if (!name.startsWith(head)) return [name, weight] as const;
    const handicap = name.endsWith('bias') ? newOrganHandicap : 0;
    const data = Float32Array.from({ length: (weight.data.length / known) * classes }, (_, i) => {
      const [row, label] = [known * Math.floor(i / classes), i % classes];
      const source = pairs.get(label) ?? label;
      return source < known ? weight.data[row + source] : weight.data[row] - handicap;
    });
    return [name, { shape: weight.shape.with(-1, classes), data }] as const;
  });
  return Object.fromEntries(widened);
}

interface Relabelling {
  readonly from: ModelFile;
  /** Of the new model, and its value for each one of the maps'. */
  readonly names: readonly string[];
  readonly values: readonly number[];
  /** The model's organs that no case outlines. */
  readonly unseen: readonly number[];
}

/** Renumbers a case, and outlines what it is silent about as the model does. Drawn outlines come first. */
async function relabel(
  { scan, labels, ignore, unlabelled = [] }: LabelledScan,
  { from, names, values, unseen }: Relabelling,
  { seed, signal }: OrganCohortOptions,
): Promise<TaughtScan> {
  const isKnown = (label: number) => from.metadata.labels[label] === names[label];
  const ignored = names.length;
  const data = new (ignored < 256 ? Uint8Array : Uint16Array)(labels.data.length);
  for (let i = 0; i < data.length; i++)
    data[i] = labels.data[i] === ignore ? ignored : values[labels.data[i]];
  const silent = [...unlabelled.map((name) => labelOf(name, names)), ...unseen];
  const inherited = [...new Set(silent.filter(isKnown))];
  if (inherited.length > 0) {
    const teacher = createSegmenter(from);
    const found = await teacher
      .segment(scan, { seed, signal, allow: allowableCodes })
      .finally(() => teacher.dispose());
    const taught = names.map((_, label) => (inherited.includes(label) ? label : 0));
    for (let i = 0; i < data.length; i++) data[i] ||= taught[found.labels.data[i]];
  }
  const stillUnlabelled = silent.filter((label) => !isKnown(label)).map((label) => names[label]);
  return { scan, labels: labelMapOn(labels, data), ignore: ignored, unlabelled: stillUnlabelled, inherited };
}

/** The cases with the labels of `preset`, which `organRecipeFor` gave. */
export async function teachableCases(
  cases: readonly OrganCase[],
  { labels: names }: OrganPreset,
  options: OrganStartOptions & OrganCohortOptions,
): Promise<readonly OrganCase[]> {
  const { from, onFinding } = options;
  if (!from) return cases;
  const given = givenLabels(from, options);
  const surveys = [];
  for (const [i, item] of cases.entries()) {
    await reportProgress(options, { stage: 'reading labels', done: i, total: cases.length });
    surveys.push(await aboutFile(item.name, async () => surveyLabels(await loadCase(item), given)));
  }
  await reportProgress(options, { stage: 'reading labels', done: cases.length, total: cases.length });
  const values = given.map((name, label) => (label === 0 ? 0 : labelOf(name, names)));
  const outlined = [...outlinedAnywhere(surveys)].map((label) => values[label]);
  const known = from.metadata.labels;
  const unseen = [...known.keys()].filter(
    (label) => label > 0 && known[label] === names[label] && !outlined.includes(label),
  );

  const note = (code: string, message: string) => onFinding?.({ severity: 'note', code, message });
  const pairs = partedPairs(from, names);
  for (const pair of known.filter((name, label) => name !== names[label]))
    note('organs-parted', `the model's ${pair} is replaced by ${sidesOf(pair, names).join(' and ')}`);
  const added = names.filter((_, label) => label >= known.length && !pairs.has(label));
  if (added.length > 0) note('organs-added', `new to the model: ${added.join(', ')}`);
  if (unseen.length > 0) {
    const kept = unseen.map((label) => names[label]).join(', ');
    note(
      'organs-kept',
      `no case outlines ${kept}: the model's own outlines stand in, so that it does not forget`,
    );
  }
  if (from.metadata.members) {
    onFinding?.(warning('first-member', 'the model is an ensemble: only its first member is fine-tuned'));
  }
  const relabelling = { from, names, values, unseen };
  return cases.map((item) => ({
    name: item.name,
    scanHash: item.scanHash,
    load: async () => relabel(await item.load(), relabelling, options),
  }));
}
