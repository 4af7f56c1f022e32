// Which results are a case's own. Names and paths only say where to look: the scan's content decides.
import { dirname } from 'node:path';
import { isSameScan } from '@tomokit/datasets/internal';
import { type Case, isResultOf } from '@tomokit/datasets/node';
import { folderKey, namesOfCase, readScanId } from '@tomokit/datasets/node/internal';
import { groupBy } from '@tomokit/volume/internal';
import type { ViewedCase } from './details.js';
import { type Result, realOrNone } from './outputs.js';

/** A case, with the results that may belong to it. */
export interface Candidate {
  readonly viewed: ViewedCase;
  /** Its scan's path, without links. */
  readonly real?: string;
  /** The `folderKey` of each name that an output may have for it. */
  readonly keys: readonly string[];
  /** The results that match its name, or its scan's path. */
  readonly results: readonly Result[];
}

function indexBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  return new Map(groupBy(items, keyOf).map((some) => [keyOf(some[0]), some]));
}

export function withResults(cases: readonly ViewedCase[], all: readonly Result[]): Promise<Candidate[]> {
  const [byScan, byName] = [
    indexBy(all, ({ scan = '' }) => scan),
    indexBy(all, ({ name }) => folderKey(name)),
  ];
  return Promise.all(
    cases.map(async (viewed) => {
      const real = viewed.entry.image ? await realOrNone(viewed.entry.image) : undefined;
      const ofPath = (real && byScan.get(real)) || [];
      const keys = [...namesOfCase(viewed.entry), ...ofPath.map(({ name }) => name)].map(folderKey);
      const results = new Set([...ofPath, ...keys.flatMap((key) => byName.get(key) ?? [])]);
      return { viewed, real, keys, results: [...results] };
    }),
  );
}

/** Whether a result came from a case's scan; undefined if unknown. The page reports an unreadable scan. */
export const isOwn = (result: Result, { image, prefer, volume }: Case): Promise<boolean | undefined> =>
  isResultOf(result, image, { prefer, volume }).catch(() => undefined);

/** Whether the first, the middle or the last item passes: reading every scan of a cohort would take minutes. */
export async function someOfSample<Item>(
  items: readonly Item[],
  passes: (item: Item) => Promise<boolean | undefined>,
): Promise<boolean> {
  for (const at of new Set([0, items.length >> 1, items.length - 1]))
    if (at in items && (await passes(items[at]))) return true;
  return false;
}

/** The data sets that a folder of results was computed from or, if it records too little to tell, may have been. */
export async function sourcesOf(out: string, datasets: readonly (readonly Candidate[])[]): Promise<number[]> {
  const [proven, possible]: number[][] = [[], []];
  for (const [index, cases] of datasets.entries()) {
    const pairs = cases.flatMap(({ viewed: { entry }, real, results }) =>
      results.filter(({ folder }) => dirname(folder) === out).map((result) => ({ result, entry, real })),
    );
    const isAtPath = pairs.some(({ result, real }) => real && real === result.scan);
    if (isAtPath || (await someOfSample(pairs, ({ result, entry }) => isOwn(result, entry))))
      proven.push(index);
    else if (pairs.some(({ result }) => !result.record?.scan)) possible.push(index);
  }
  return proven.length > 0 ? proven : possible;
}

interface SortedResults {
  readonly own: Result[];
  /** Results that match the case's name or path, but were computed from another scan. */
  readonly foreign: Result[];
  /** Results that match its name, from an earlier tomokit that recorded too little to check the scan. */
  readonly doubtful: Result[];
}

/** The finished results among `all` that concern a case, in their order. */
export async function sortResults(
  { viewed: { entry }, results }: Candidate,
  all: readonly Result[],
): Promise<SortedResults> {
  const sorted: SortedResults = { own: [], foreign: [], doubtful: [] };
  const finished = all.filter(({ status, record }) => status === 'ok' && record);
  // This finds the results of a scan that has been renamed.
  const id =
    finished.length > 0 &&
    (await readScanId(entry.image, { prefer: entry.prefer, volume: entry.volume }).catch(() => undefined));
  for (const result of finished) {
    const { scan } = result.record!;
    if (id && scan && isSameScan(scan, id)) sorted.own.push(result);
    else if (results.includes(result)) {
      const answer = await isOwn(result, entry);
      sorted[answer ? 'own' : answer === false ? 'foreign' : 'doubtful'].push(result);
    }
  }
  return sorted;
}
