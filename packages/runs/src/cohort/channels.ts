// Finds the files that are one case's channels, where no data set has said.
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Case } from '@tomokit/datasets';
import { channelNumberOf as numberOf, channelStemOf as stemOf } from '@tomokit/datasets/node/internal';
import { groupBy } from '@tomokit/volume/internal';

export type ChannelFiles = Pick<Case, 'image' | 'channelFiles'>;

const isNumbered = (path: string) => numberOf(path) >= 0;
const keyOf = (path: string) => (isNumbered(path) ? `${join(dirname(path), stemOf(path))}_` : path);

/** Joins `NAME_0000` and `NAME_0001`. To a model of one channel, numbered files without `_0000` are separate scans. */
export function groupChannels(paths: readonly string[], count: number): ChannelFiles[] {
  return groupBy(paths, keyOf).flatMap((group) => {
    const files = group.toSorted((a, b) => numberOf(a) - numberOf(b));
    const isOneCase = count > 1 ? isNumbered(files[0]) : numberOf(files[0]) === 0;
    return isOneCase ? { image: files[0], channelFiles: files } : files.map((image) => ({ image }));
  });
}

/** A data set's cases with their channels. A folder of scans lists every file; the other layouts list one of each case. */
export async function withChannels(
  cases: readonly Case[],
  layout: string,
  count: number,
): Promise<(Case & ChannelFiles)[]> {
  const byImage = new Map(cases.map((entry) => [entry.image, entry]));
  const images = [...byImage.keys()];
  if (layout === 'paired files') {
    return groupChannels(images, count).map((group) => ({
      ...byImage.get(group.image)!,
      ...(group.channelFiles && { ...group, name: stemOf(group.image) }),
    }));
  }
  if (layout === 'manifest' && count === 1) return [...cases];
  const beside: string[][] = [];
  for (const folder of new Set(images.filter(isNumbered).map(dirname)))
    beside.push((await readdir(folder).catch(() => [])).map((name) => join(folder, name)));
  const groups = new Map(
    groupChannels(beside.flat(), count).map((group) => [keyOf(group.image), group.channelFiles]),
  );
  // Files that are listed as cases of their own are not each other's channels.
  for (const same of groupBy(images, keyOf)) if (same.length > 1) groups.delete(keyOf(same[0]));
  return cases.map((entry) => {
    const files = groups.get(keyOf(entry.image));
    return !entry.channelFiles && files?.includes(entry.image) ? { ...entry, channelFiles: files } : entry;
  });
}
