import { readdir } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import type { Case } from '@tomokit/datasets';
import { type Finding, TomokitError } from '@tomokit/volume';
import { printFindings } from '../output.js';
import { filesOf } from './dataset-options.js';

/** Equal for names that macOS or Windows would give one folder. */
export const folderKey = (name: string): string =>
  name
    .normalize()
    .toUpperCase()
    .toLowerCase()
    .replace(/[. ]+$/, '');

function groupByName(cases: readonly Case[]): Case[][] {
  const groups = new Map<string, Case[]>();
  for (const entry of cases) {
    const key = folderKey(entry.name);
    groups.set(key, [...(groups.get(key) ?? []), entry]);
  }
  return [...groups.values()];
}

/** Scans of one name get in front of it the folders that tell them apart: `a/ct` and `b/ct` give `a-ct` and `b-ct`. */
function nameApart(scans: readonly Case[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const group of groupByName(scans)) {
    const paths = group.map(({ image }) => dirname(image).split(sep));
    const differs = (level: number) => paths.some((folders) => folders[level] !== paths[0][level]);
    group.forEach(({ name, image }, i) => {
      const telling = paths[i].filter((_, level) => differs(level));
      names.set(image, [...telling.map((folder) => folder.replace(':', '')), name].join('-'));
    });
  }
  return names;
}

function checkNames(cases: readonly Case[]): void {
  const [first, second] = groupByName(cases).find(({ length }) => length > 1) ?? [];
  if (!second) return;
  throw new TomokitError(
    'bad-argument',
    `${first.image} and ${second.image} would both be case "${second.name}": rename one, or name the cases in a manifest`,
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
export async function listCases(paths: readonly string[]): Promise<{ cases: Case[]; files: string[] }> {
  const { isDataset, readDataset } = await import('@tomokit/datasets/node');
  const { caseName } = await import('@tomokit/volume-io/node');
  const listed: Case[] = [];
  const scans = new Map<string, Case>();
  for (const path of paths) {
    if (await isDataset(path)) {
      const { cases, findings = [] } = await readDataset(path, { checkFiles: false });
      printFindings(path, findings);
      listed.push(...cases);
    } else {
      for (const image of await scansAt(resolve(path))) scans.set(image, { name: caseName(image), image });
    }
  }
  const names = nameApart([...scans.values()]);
  const cases = [...listed, ...[...scans.keys()].map((image) => ({ name: names.get(image)!, image }))];
  checkNames(cases);
  return { cases, files: [...paths, ...filesOf(cases)] };
}

export const isWarning = ({ severity }: Finding): boolean => severity === 'warning';
