import { TomokitError } from '@tomokit/volume';
import { checkText } from '@tomokit/volume/internal';

/** The name of each label value, as an object or an array from 0. Values that share a name are one organ. */
export type LabelNames = Readonly<Record<number, string>>;

/** nnU-Net's regions: the label values in each, by name. They may overlap, as a kidney holds its tumour. */
export type Regions = Readonly<Record<string, readonly number[]>>;

/** What the values in a label map mean. */
export interface Naming {
  /** What the numbers of its masks mean, unless they are Slicer's segments. */
  readonly labelNames?: LabelNames;
  /** The file or layout that gave `labelNames`, unless the user did. A header that disagrees is an error. */
  readonly labelNamesFrom?: string;
  /** Regions, each scored as a whole. In `labelNames`, a value has the name of its smallest region. */
  readonly regions?: Regions;
}

const mostLabel = 2 ** 16 - 1;
const mostInRange = 256;
const mostInAdvice = 32;

/** The named labels, by rising number. 0 is always the background. */
export function namedLabels(names: LabelNames): [label: number, name: string][] {
  return Object.entries(names).flatMap(([label, name]) => (label === '0' ? [] : [[Number(label), name]]));
}

/** The items of a list that is typed with commas, semicolons or bars. */
export function splitList(text: string): string[] {
  return text.split(/[,;|]/).flatMap((item) => item.trim() || []);
}

/** Parses label names written as `1=liver,2-3=kidneys,9=ignore`. */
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

/** The command-line option to suggest in an error, with the placeholder NAME for each `unnamed` value. */
export function namingOption(flag: string, unnamed: readonly number[], known: LabelNames = {}): string {
  const blanks = Object.fromEntries(unnamed.slice(0, mostInAdvice).map((label) => [label, 'NAME']));
  const list = formatLabelNames({ ...known, ...blanks }) + (unnamed.length > mostInAdvice ? ',...' : '');
  return `${flag} ${/^[\w=,.-]+$/.test(list) ? list : JSON.stringify(list)}`;
}

const isLabel = (value: unknown): boolean =>
  (typeof value === 'number' || typeof value === 'string') && /^\d{1,9}$/.test(`${value}`);

/** Reads the `labels` of `file`: Decathlon's numbers to names, or nnU-Net's names to numbers and regions. */
export function namingOfJson(labels: unknown, file: string): Naming {
  const fault = new TomokitError(
    'bad-input',
    '"labels" must pair names with numbers, as in {"background": 0, "liver": 1}',
  );
  // A list that does not start with the background is ambiguous: it may count from 0 or from 1.
  if (!(labels instanceof Object) || (Array.isArray(labels) && !/^(background|bg)$/i.test(`${labels[0]}`)))
    throw fault;
  const all = Object.entries(labels).map(([key, value]: [string, unknown]): [string, number[]] => {
    const numbers = [value].flat();
    if (numbers.length > 0 && numbers.every(isLabel)) return [key, [...new Set(numbers.map(Number))]];
    if (isLabel(key) && typeof value === 'string') return [value, [Number(key)]];
    throw fault;
  });
  const labelNames: Record<number, string> = {};
  const single = new Set<number>();
  let overlaps = false;
  for (const [name, numbers] of all.toSorted((a, b) => b[1].length - a[1].length))
    for (const label of numbers) {
      if (single.has(label) && label > 0) {
        const message = `label ${label} is both ${labelNames[label]} and ${name}: give each its own number`;
        throw new TomokitError('bad-input', message);
      }
      if (numbers.length === 1) single.add(label);
      overlaps ||= label > 0 && label in labelNames;
      labelNames[label] = name;
    }
  return { labelNames, labelNamesFrom: file, ...(overlaps && { regions: Object.fromEntries(all) }) };
}
