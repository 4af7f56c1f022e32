import { readdir } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import type { Case } from '@tomokit/datasets';
import { type Finding, TomokitError } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import type { ReadOptions } from '@tomokit/volume-io/node';
import { printFindings, printNote } from '../output.js';
import { filesOf } from './dataset-options.js';

/** Equal for names that macOS or Windows would give one folder. */
export const folderKey = (name: string): string =>
  name
    .normalize()
    .toUpperCase()
    .toLowerCase()
    .replace(/[. ]+$/, '');

/** A case to predict. */
export interface Input extends Case {
  /** Its image's path for logs and tables, which names no patient. */
  readonly shown: string;
  /** Stands in for the folders of that path, if any is named after the patient. */
  readonly pseudonym?: string;
}

const groupByName = (cases: readonly Input[]): Input[][] => groupBy(cases, ({ name }) => folderKey(name));

export async function toInput(
  entry: Pick<Case, 'image'> & Partial<Case>,
  options: ReadOptions,
): Promise<Input> {
  const { shownNames } = await import('@tomokit/volume-io/node');
  const { path, name, pseudonym } = await shownNames(entry.image, options);
  return { name, ...entry, pseudonym, shown: pseudonym ? `${path} (${pseudonym})` : path };
}

/** Scans of one name get in front of it the folders that tell them apart: `a/ct` and `b/ct` give `a-ct` and `b-ct`. */
function nameApart(scans: readonly Input[]): Input[] {
  const names = new Map<Input, string>();
  for (const group of groupByName(scans).filter(({ length }) => length > 1)) {
    const paths = group.map(({ image }) => dirname(image).split(sep));
    const differs = (level: number) => paths.some((folders) => folders[level] !== paths[0][level]);
    group.forEach((scan, i) => {
      const telling = paths[i].filter((_, level) => differs(level)).map((folder) => folder.replace(':', ''));
      names.set(scan, scan.pseudonym ?? [...telling, scan.name].join('-'));
    });
  }
  return scans.map((scan) => ({ ...scan, name: names.get(scan) ?? scan.name }));
}

/** Node makes such a folder on Windows, where most programs then cannot open or remove it. */
const isUnusable = ({ name }: Input): boolean =>
  process.platform === 'win32' && /^(con|prn|aux|nul|com\d|lpt\d)$|[. ]$/i.test(name);

function checkNames(cases: readonly Input[]): void {
  const unusable = cases.find(isUnusable);
  if (unusable) {
    const message = `Windows allows no folder "${unusable.name}": rename the scan, or name its case in a manifest`;
    throw new TomokitError('bad-argument', message, { file: unusable.shown });
  }
  const [first, second] = groupByName(cases).find(({ length }) => length > 1) ?? [];
  if (!second) return;
  throw new TomokitError(
    'bad-argument',
    `${first.shown} and ${second.shown} would both be case "${second.name}": rename one, or name the cases in a manifest`,
  );
}

/** The scans in a folder that holds volume files, and otherwise the path itself. */
async function scansAt(path: string): Promise<string[]> {
  const { isDicomFolder, isVolumePath } = await import('@tomokit/volume-io/node');
  const names = (await readdir(path).catch(() => [])).filter((name) => !name.startsWith('.')).sort();
  const items = names.map((name) => join(path, name));
  const volumes = items.filter(isVolumePath);
  if (volumes.length === 0) return [path];
  const series: string[] = [];
  for (const item of items) if (await isDicomFolder(item)) series.push(item);
  // A volume file among the slices of a series is its mask or its copy.
  return series.length === 0 && (await isDicomFolder(path)) ? [path] : [...volumes, ...series];
}

/** The cases of scans, folders of scans and data sets, and every file that belongs to them. */
export async function listCases(
  paths: readonly string[],
  options: ReadOptions,
): Promise<{ cases: Input[]; files: string[] }> {
  const { isDataset, readDataset } = await import('@tomokit/datasets/node');
  const listed: Input[] = [];
  const scans = new Map<string, Input>();
  for (const path of paths) {
    if (await isDataset(path)) {
      const { cases, findings = [] } = await readDataset(path, { checkFiles: false });
      printFindings(path, findings);
      for (const entry of cases) listed.push(await toInput(entry, options));
    } else {
      for (const image of await scansAt(resolve(path))) scans.set(image, await toInput({ image }, options));
    }
  }
  const cases = [...listed, ...nameApart([...scans.values()])];
  checkNames(cases);
  if (cases.some(({ name, pseudonym }) => name === pseudonym)) {
    printNote(
      'note: a scan whose folder is named after its patient gets a pseudonym, which `tomokit info` shows',
    );
  }
  return { cases, files: [...paths, ...filesOf(cases)] };
}

export const isWarning = ({ severity }: Finding): boolean => severity === 'warning';
