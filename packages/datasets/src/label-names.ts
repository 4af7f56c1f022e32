import { TomokitError } from '@tomokit/volume';
import { checkText } from '@tomokit/volume/internal';

/** What each label number means; an array counts from 0. Numbers that share a name are one organ. */
export type LabelNames = Readonly<Record<number, string>>;

const mostLabel = 2 ** 16 - 1;
const mostInRange = 256;

/** The named labels, by rising number. 0 is always the background. */
export function namedLabels(names: LabelNames): [label: number, name: string][] {
  return Object.entries(names).flatMap(([label, name]) => (label === '0' ? [] : [[Number(label), name]]));
}

/** The items of a list that is typed with commas, semicolons or bars. */
export function splitList(text: string): string[] {
  return text.split(/[,;|]/).flatMap((item) => item.trim() || []);
}

/** Reads `1=liver,2-3=kidneys,9=ignore`. */
export function parseLabelNames(text: string): LabelNames {
  checkText(text);
  const names: Record<number, string> = {};
  const fault = new TomokitError(
    'bad-input',
    `label names give each number from 1 to ${mostLabel} only once, as in 1=liver,2-3=kidneys`,
  );
  for (const pair of splitList(text)) {
    const [, first, last = first, name] = /^(\d+)(?:-(\d+))? *=([^=]+)$/.exec(pair) ?? [];
    if (!name || +last < +first || +last > Math.min(mostLabel, +first + mostInRange)) throw fault;
    if (+first === 0 && !(+last === 0 && /^ *background$/i.test(name))) throw fault;
    for (let label = +first; label <= +last; label++) {
      if (label in names) throw fault;
      names[label] = name.trim();
    }
  }
  if (namedLabels(names).length === 0) throw fault;
  return names;
}

export function formatLabelNames(names: LabelNames): string {
  return namedLabels(names)
    .map((pair) => pair.join('='))
    .join(',');
}

const isLabel = (value: unknown): boolean =>
  (typeof value === 'number' || typeof value === 'string') && /^\d{1,9}$/.test(`${value}`);

/**
 * Reads the `labels` of a `dataset.json`: Decathlon's numbers to names, or nnU-Net's names to numbers.
 * A number that lies in several of nnU-Net's regions takes the name of the smallest.
 */
export function labelNamesOfJson(labels: unknown): LabelNames {
  const fault = new TomokitError(
    'bad-input',
    '"labels" must pair names with numbers, as in {"background": 0, "liver": 1}',
  );
  if (!(labels instanceof Object)) throw fault;
  const regions = Object.entries(labels).map(([key, value]: [string, unknown]) => {
    const numbers = [value].flat();
    if (numbers.every(isLabel)) return { name: key, numbers: numbers.map(Number) };
    if (isLabel(key) && typeof value === 'string') return { name: value, numbers: [Number(key)] };
    throw fault;
  });
  regions.sort((a, b) => b.numbers.length - a.numbers.length);
  return Object.fromEntries(regions.flatMap(({ name, numbers }) => numbers.map((label) => [label, name])));
}
