// The `--out` folders of detect, segment and evaluate that lie in a viewed folder.
import { existsSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type StoredCase, readResults } from '@tomokit/datasets/node';
import { listFolder, tableIn } from '@tomokit/datasets/node/internal';
import type { Evaluation } from '@tomokit/experiments';
import { readScores } from '@tomokit/experiments/node/internal';
import { describeFailure, tasks } from '@tomokit/runs/node/internal';
import { keyFileOf, readKey } from '@tomokit/volume-io/node/internal';
import type { Confined } from './confined.js';

/** A case that `detect` or `segment` has worked on. */
export interface Result extends StoredCase {
  /** Where its scan was, if a file is still there. It may be another scan by now. */
  readonly scan?: string;
}

export interface Scores {
  readonly folder: string;
  readonly writtenMs: number;
  readonly evaluation: Evaluation;
}

export interface Outputs {
  /** The newest first. */
  readonly results: readonly Result[];
  /** The newest of each task. */
  readonly scores: readonly Scores[];
  readonly hasOlderScores: boolean;
  readonly faults: readonly string[];
}

export const scoresIn = (folder: string): string => join(folder, 'scores.json');

/** A folder with more subfolders than this is taken to hold cases, and is not searched further. */
const mostBranches = 64;

async function subfolders(folder: string): Promise<string[]> {
  const items = await listFolder(folder).catch(() => []);
  return items.filter(({ isFolder }) => isFolder).map(({ path }) => path);
}

/** The root and the folders up to two levels below it, each before those in it. */
export async function nearFolders(root: string): Promise<string[]> {
  const first = await subfolders(root);
  const second = first.length > mostBranches ? [] : await Promise.all(first.map(subfolders));
  return [root, ...first, ...second.filter(({ length }) => length <= mostBranches).flat()];
}

/** Those of the folders that have the file, the newest first. */
async function holding(folders: readonly string[], fileIn: (folder: string) => string, within: Confined) {
  const dated: { folder: string; writtenMs: number }[] = [];
  for (const folder of folders.filter((one) => existsSync(fileIn(one))))
    if (await within.nameOf(fileIn(folder)))
      dated.push({ folder, writtenMs: (await stat(fileIn(folder))).mtimeMs });
  return dated.sort((a, b) => b.writtenMs - a.writtenMs);
}

export const realOrNone = (path: string): Promise<string | undefined> =>
  realpath(path).catch(() => undefined);

async function resultsIn(out: string): Promise<Result[]> {
  // A cohort.csv that does not parse may be the user's own file, so it is no error.
  const stored = await readResults(out).catch(() => []);
  const key = await readKey(keyFileOf(out)).catch(() => undefined);
  return Promise.all(
    stored.map(async (one) => {
      const path = key?.get(one.name) ?? one.input;
      return { ...one, scan: path && (await realOrNone(resolve(path))) };
    }),
  );
}

export async function readOutputs(folders: readonly string[], within: Confined): Promise<Outputs> {
  const tables = await holding(folders, tableIn, within);
  const results = (await Promise.all(tables.map(({ folder }) => resultsIn(folder)))).flat();
  const [all, faults]: [Scores[], string[]] = [[], []];
  for (const found of await holding(folders, scoresIn, within)) {
    await readScores(scoresIn(found.folder)).then(
      (evaluation) => all.push({ ...found, evaluation }),
      // A scores.json that does not parse may be the user's own file, so it only gives a note.
      (error: unknown) => faults.push(describeFailure(error)),
    );
  }
  const scores = Object.keys(tasks).flatMap(
    (task) => all.find(({ evaluation }) => evaluation.task === task) ?? [],
  );
  return { results, scores, hasOlderScores: all.length > scores.length, faults };
}
