import { existsSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Case, type StoredCase, readResults as readStored } from '@tomokit/datasets/node';
import { folderKey, listFolder } from '@tomokit/datasets/node/internal';
import { aboutFile, groupBy } from '@tomokit/volume/internal';
import { isInside } from '@tomokit/volume-io/node/internal';
import { describeFailure } from '../failure.js';
import { readLongText } from '../scoring/result-files.js';
import type { Confined } from './confined.js';

/** A case that `detect` or `segment` has finished. */
export interface Result extends StoredCase {
  /** The scan that it was computed from, unless that has moved or its path was kept out of the table. */
  readonly scan?: string;
}

export const scoresIn = (folder: string): string => join(folder, 'scores.json');

/** A folder with more is one of cases, which is not searched further. */
const mostBranches = 64;

async function subfolders(folder: string): Promise<string[]> {
  const items = await listFolder(folder).catch(() => []);
  return items.filter(({ isFolder }) => isFolder).map(({ path }) => path);
}

/** The root and the folders up to two levels below it. */
export async function nearFolders(root: string): Promise<string[]> {
  const first = await subfolders(root);
  const second = first.length > mostBranches ? [] : await Promise.all(first.map(subfolders));
  return [root, ...first, ...second.filter(({ length }) => length <= mostBranches).flat()];
}

/** Those of the folders that have the file, the newest first. */
export async function holding(
  folders: readonly string[],
  fileIn: (folder: string) => string,
  within: Confined,
): Promise<string[]> {
  const dated: [string, number][] = [];
  for (const folder of folders.filter((one) => existsSync(fileIn(one))))
    if (await within.nameOf(fileIn(folder))) dated.push([folder, (await stat(fileIn(folder))).mtimeMs]);
  return dated.sort((a, b) => b[1] - a[1]).map(([folder]) => folder);
}

const realOrNone = (path: string): Promise<string | undefined> => realpath(path).catch(() => undefined);

export async function readResults(out: string): Promise<Result[]> {
  // A cohort.csv may as well be the user's own.
  const rows = await readStored(out).catch(() => []);
  return Promise.all(
    rows
      .filter(({ status }) => status === 'ok')
      .map(async (one) => ({ ...one, scan: one.input && (await realOrNone(resolve(one.input))) })),
  );
}

/** Two cohorts may share names, so a result's name counts only if its scan is gone, or has been copied here. */
export function resultFinder(
  results: readonly Result[],
  { root }: Confined,
): (entry: Case) => Promise<Result[]> {
  const indexBy = (keyOf: (result: Result) => string) =>
    new Map(groupBy(results, keyOf).map((some) => [keyOf(some[0]), some]));
  const [byScan, byName] = [indexBy(({ scan = '' }) => scan), indexBy(({ name }) => folderKey(name))];
  const sizeOf = (path: string) => stat(path).then((found) => found.isFile() && found.size);
  return async ({ name, image }) => {
    const real = await realOrNone(image);
    const own = [...((real && byScan.get(real)) || [])];
    for (const result of byName.get(folderKey(name)) ?? []) {
      const { scan } = result;
      const isCopy = scan && real && !isInside(root, scan) && (await sizeOf(scan)) === (await sizeOf(real));
      if (!scan || isCopy) own.push(result);
    }
    return own.sort((a, b) => results.indexOf(a) - results.indexOf(b));
  };
}

/** The names of an evaluation's scored cases. A scores.json may as well be the user's own, which is no error. */
export async function readScored(folder: string): Promise<{ scored?: string[]; fault?: string }> {
  const { parseScores } = await import('@tomokit/experiments');
  const file = scoresIn(folder);
  return aboutFile(file, async () => parseScores(await readLongText(file))).then(
    ({ cases }) => ({ scored: cases.flatMap(({ name, score }) => (score ? name : [])) }),
    (error: unknown) => ({ fault: describeFailure(error) }),
  );
}
