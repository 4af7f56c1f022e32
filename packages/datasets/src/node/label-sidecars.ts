// The files beside label maps that say what their numbers mean.
import { basename, dirname, join } from 'node:path';
import { numbersIn, parseTable } from '@tomokit/annotations';
import type { Volume } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import type { Segment } from '@tomokit/volume-io';
import { caseName } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';
import { type LabelNames, type Naming, namedLabels, namingOfJson } from '../label-names.js';
import { ifPresent, readJson } from './folders.js';

/** Whether a file has a generic name for labels, such as `seg` or `mask`, rather than an organ's name. */
export const isLabelMapName = (file: string): boolean =>
  /^(labels?|labelmap|seg|segmentations?|masks?|pred|predictions?|output)$/i.test(caseName(file));

/** Of two rows for one label the first counts: the others measure its parts. */
function namesOfTable(text: string): LabelNames {
  const rows = parseTable(text, { required: ['label', 'name'] }).rows.filter(({ cells }) => cells.label);
  return Object.fromEntries(
    numbersIn(rows, ['label'])
      .map(([label], i) => [label, rows[i].cells.name] as const)
      .reverse(),
  );
}

/** What a folder's `labels.json` or `dataset.json` says. */
export async function readNamingIn(folder: string): Promise<Naming | undefined> {
  for (const name of ['labels.json', 'dataset.json']) {
    const file = await ifPresent(join(folder, name));
    const json = file ? await readJson(file) : {};
    const labels = json.labels ?? (file && name === 'labels.json' ? json : undefined);
    if (file && labels) return aboutFile(file, () => namingOfJson(labels, name));
  }
  return undefined;
}

/** The label names in a file beside a label map, or one level up for `labelsTr/` or a generic file name. */
export async function namingBeside(file: string): Promise<Naming | undefined> {
  const folder = dirname(file);
  const beside = await readNamingIn(folder);
  if (beside) return beside;
  const table = caseName(file) === 'labels' && (await ifPresent(join(folder, 'volumes.csv')));
  if (table) {
    const labelNames = await aboutFile(table, async () => namesOfTable(await readText(table)));
    return { labelNames, labelNamesFrom: basename(table) };
  }
  const isSorted = isLabelMapName(file) || /^labels(T[rs])?$/.test(basename(folder));
  return isSorted ? readNamingIn(dirname(folder)) : undefined;
}

/** Segments from the label names beside a file. None unless they cover all its values: it may be a scan. */
export async function segmentsBeside(file: string, { data }: Pick<Volume, 'data'>): Promise<Segment[]> {
  const { labelNames = {} } = (await namingBeside(file)) ?? {};
  for (let i = 0; i < data.length; i++) if (data[i] !== 0 && !(data[i] in labelNames)) return [];
  return namedLabels(labelNames).map(([label, name]) => ({ label, name, layer: 0 }));
}
