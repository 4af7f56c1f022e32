import { existsSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { parseDetectionsCsv } from '@tomokit/annotations';
import { type Case, listFolder } from '@tomokit/datasets/node';
import type { FolderCase, FolderEvaluation } from '@tomokit/viewer/api';
import { aboutFile, distanceBetween, groupBy } from '@tomokit/volume';
import { isInside, readText } from '@tomokit/volume-io/node';
import { folderKey } from '../cohort/inputs.js';
import { type CohortRow, readCohortTable, tableIn } from '../cohort/table.js';
import { describeFailure } from '../failure.js';
import { readLongText } from '../scoring/result-files.js';
import type { Confined } from './confined.js';

/** A case that `detect` or `segment` has finished. */
export interface Result {
  readonly row: CohortRow;
  readonly folder: string;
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
  const rows = [...(await readCohortTable(tableIn(out)).catch(() => [])).values()];
  return Promise.all(
    rows
      .filter(({ status }) => status === 'ok')
      .map(async (row) => ({ row, folder: join(out, row.case), scan: await realOrNone(resolve(row.input)) })),
  );
}

/** Two cohorts may share names, so a result's name counts only if its scan is gone, or has been copied here. */
export function resultFinder(
  results: readonly Result[],
  { root }: Confined,
): (entry: Case) => Promise<Result[]> {
  const indexBy = (keyOf: (result: Result) => string) =>
    new Map(groupBy(results, keyOf).map((some) => [keyOf(some[0]), some]));
  const [byScan, byName] = [indexBy(({ scan = '' }) => scan), indexBy(({ row }) => folderKey(row.case))];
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

/** The files of the first result of each task. */
export async function resultFiles(
  results: readonly Result[],
  within: Confined,
): Promise<Pick<FolderCase, 'detections' | 'organs'>> {
  async function filesOf(task: string, names: string[]): Promise<[Result, string[]] | undefined> {
    const result = results.find(({ row, folder }) => row.task === task && existsSync(join(folder, names[0])));
    const files =
      result && (await Promise.all(names.map((name) => within.nameOf(join(result.folder, name)))));
    return files?.every(Boolean) ? [result!, files as string[]] : undefined;
  }
  const [detected, [csv, probability, searched] = []] =
    (await filesOf('aneurysm', ['detections.csv', 'probability.nii.gz', 'searched.nii.gz'])) ?? [];
  const [segmented, [labels, names, volumes] = []] =
    (await filesOf('organs', ['labels.nii.gz', 'labels.json', 'volumes.csv'])) ?? [];
  return {
    detections: detected && {
      csv,
      probability,
      searched,
      threshold: Number(detected.row.threshold) || undefined,
    },
    organs: segmented && { labels, names, volumes },
  };
}

interface Scores {
  readonly evaluation?: FolderEvaluation;
  /** The names of its cases. */
  readonly scored?: string[];
  readonly fault?: string;
}

/** A scores.json may as well be the user's own, which must not keep them from their scans. */
export function readEvaluation(folder: string): Promise<Scores> {
  return readScores(folder).catch((error: unknown) => ({ fault: describeFailure(error) }));
}

async function readScores(folder: string): Promise<Scores> {
  const { parseScores, summariseOrgans } = await import('@tomokit/experiments');
  const { listMistakes } = await import('@tomokit/report');
  const file = scoresIn(folder);
  const evaluation = await aboutFile(file, async () => parseScores(await readLongText(file)));
  const scored = evaluation.cases.flatMap(({ name, score }) => (score ? name : []));
  if (evaluation.task === 'aneurysm') {
    const mistakes = listMistakes(evaluation).map(({ case: name, kind, centre, diameterMm, score }) => ({
      ...{ case: name, kind, centre, score },
      sizeMm: diameterMm,
    }));
    return { evaluation: { task: 'aneurysm', mistakes, dice: [] }, scored };
  }
  const dice = evaluation.cases
    .flatMap(({ name, score }) =>
      score ? { case: name, dice: summariseOrgans([score]).overall.dice.mean } : [],
    )
    .filter((one) => !Number.isNaN(one.dice))
    .sort((a, b) => a.dice - b.dice);
  return { evaluation: { task: 'organs', mistakes: [], dice }, scored };
}

/** Scores do not keep the size of a false positive, but its detections do. */
export async function withSizes(
  evaluation: FolderEvaluation,
  cases: readonly FolderCase[],
  { root }: Confined,
): Promise<FolderEvaluation> {
  const read = (csv: string) =>
    readText(join(root, csv))
      .then(parseDetectionsCsv)
      .catch(() => []);
  const found = new Map<string, Awaited<ReturnType<typeof read>>>();
  for (const { name, detections } of cases) if (detections) found.set(name, await read(detections.csv));
  const mistakes = evaluation.mistakes.map((mistake) => {
    const same = found
      .get(mistake.case)
      ?.find(({ centre }) => distanceBetween(centre, mistake.centre) < 0.01);
    return { ...mistake, sizeMm: mistake.sizeMm ?? same?.sizeMm };
  });
  return { ...evaluation, mistakes };
}
