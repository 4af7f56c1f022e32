// Fine-tuning without forgetting the model's existing organs. Organs are matched by name.
import { type ModelFile, type Weights, modelMembers } from '@tomokit/model-file';
import type { LabelledScan } from '@tomokit/segmentation';
import { outlinedAnywhere, surveyLabels } from '@tomokit/segmentation/internal';
import type { CohortOptions, FineTuning } from '@tomokit/training';
import { loadCase } from '@tomokit/training/internal';
import { TomokitError, labelMapOn } from '@tomokit/volume';
import { aboutFile, allowableCodes, tracked } from '@tomokit/volume/internal';
import { openLabeller } from './labeller.js';
import type { OrganTypes } from './learner.js';
import { kindOf, presetOf } from './model.js';
import { assertKeepsSides, sidesOf, withSides } from './organ-sides.js';
import type { BasePreset, OrganParts } from './parts.js';
import type { OrganCase, TaughtScan } from './prepare-case.js';

/** A new organ's output weights start as a copy of the background's, with a bias this much lower. */
const newOrganHandicap = 3;

const nameKey = (name: string): string =>
  name
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]/g, '');
const labelOf = (name: string, names: readonly string[]): number =>
  names.findIndex((other, label) => label > 0 && nameKey(other) === nameKey(name));

/** New organs are appended to the model's labels. Left and right labels replace one that covered both. */
function mergePresets(own: BasePreset, asked: BasePreset): BasePreset {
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
  return { ...own, ...settings, labels };
}

/** For each of `names` that is a side of one of the model's organs, the label of that organ. */
function partedPairs(from: ModelFile, names: readonly string[]): Map<number, number> {
  return new Map(
    from.metadata.labels.flatMap((pair, label) =>
      pair === names[label] ? [] : sidesOf(pair, names).map((side) => [names.indexOf(side), label] as const),
    ),
  );
}

/** Adds output channels for the new labels. A left or right organ starts as a copy of the pair's channel. */
function widenHead({ head }: OrganParts, from: ModelFile, names: readonly string[]): Weights {
  const { weights } = modelMembers(from)[0];
  const [known, classes] = [from.metadata.labels.length, names.length];
  const pairs = partedPairs(from, names);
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
  readonly parts: OrganParts;
  readonly from: ModelFile;
  /** The new model's label names. `values` maps each value of the cases' label maps to one of them. */
  readonly names: readonly string[];
  readonly values: readonly number[];
  /** The model's organs that no case outlines. */
  readonly unseen: readonly number[];
}

/** Renumbers a case's labels, and pseudo-labels its unannotated organs where it has background. */
async function relabel(
  { scan, labels, ignore, unlabelled = [] }: LabelledScan,
  { parts, from, names, values, unseen }: Relabelling,
  { seed, signal }: CohortOptions,
): Promise<TaughtScan> {
  const isKnown = (label: number) => from.metadata.labels[label] === names[label];
  const ignored = names.length;
  const data = new (ignored < 256 ? Uint8Array : Uint16Array)(labels.data.length);
  for (let i = 0; i < data.length; i++)
    data[i] = labels.data[i] === ignore ? ignored : values[labels.data[i]];
  const silent = [...unlabelled.map((name) => labelOf(name, names)), ...unseen];
  const inherited = [...new Set(silent.filter(isKnown))];
  if (inherited.length > 0) {
    const anyScan = { seed, signal, allow: allowableCodes };
    const teacher = openLabeller(parts, from);
    const found = await teacher.label(scan, anyScan).finally(() => teacher.dispose());
    const taught = names.map((_, label) => (inherited.includes(label) ? label : 0));
    for (let i = 0; i < data.length; i++) data[i] ||= taught[found.labels.data[i]];
  }
  const stillUnlabelled = silent.filter((label) => !isKnown(label)).map((label) => names[label]);
  return { scan, labels: labelMapOn(labels, data), ignore: ignored, unlabelled: stillUnlabelled, inherited };
}

/** Wraps the cases so that they load with labels renumbered from the `given` names to `names`. */
async function teachableCases(
  cases: readonly OrganCase[],
  { parts, from, names, given }: Pick<Relabelling, 'parts' | 'from' | 'names'> & { given: readonly string[] },
  options: CohortOptions,
): Promise<readonly OrganCase[]> {
  const { onFinding } = options;
  const surveys = [];
  for await (const [, item] of tracked(cases, 'reading labels', options))
    surveys.push(await aboutFile(item.name, async () => surveyLabels(await loadCase(item), given)));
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
  const relabelling = { parts, from, names, values, unseen };
  return cases.map((item) => ({
    name: item.name,
    scanHash: item.scanHash,
    load: async () => relabel(await item.load(), relabelling, options),
  }));
}

/** The model's architecture and preprocessing are kept. The labels of `asked` name the values of the new maps. */
export function fineTune(parts: OrganParts, from: ModelFile, asked: BasePreset): FineTuning<OrganTypes> {
  const [network, askedNetwork] = [from.metadata, asked].map(({ architecture }) =>
    kindOf(architecture).replace('sconet', 'SCONet'),
  );
  if (network !== askedNetwork) {
    throw new TomokitError(
      'bad-argument',
      `the preset is for ${askedNetwork}, and the model to fine-tune is ${network}: choose one of its presets`,
    );
  }
  const config = mergePresets(presetOf(parts, from), asked);
  const [names, given] = [config.labels, asked.labels];
  return {
    config,
    weights: widenHead(parts, from, names),
    adapt: (cases, options) => teachableCases(cases, { parts, from, names, given }, options),
  };
}
