// Groups files into the channels of a case, where the data set does not list them.
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Case } from '@tomokit/datasets';
import { channelNumberOf as numberOf, channelStemOf as stemOf } from '@tomokit/datasets/node/internal';
import { groupBy } from '@tomokit/volume/internal';

export type ChannelFiles = Pick<Case, 'image' | 'channelFiles'>;

const isNumbered = (path: string) => numberOf(path) >= 0;
const keyOf = (path: string) => (isNumbered(path) ? `${join(dirname(path), stemOf(path))}_` : path);

/** Groups `NAME_0000`, `NAME_0001`… into cases. With a `count` of 1, files with no `_0000` stay separate. */
export function groupChannels(paths: readonly string[], count: number): ChannelFiles[] {
  return groupBy(paths, keyOf).flatMap((group) => {
    const files = group.toSorted((a, b) => numberOf(a) - numberOf(b));
    const isOneCase = count > 1 ? isNumbered(files[0]) : numberOf(files[0]) === 0;
    return isOneCase ? { image: files[0], channelFiles: files } : files.map((image) => ({ image }));
  });
}

/** Adds each case's channel files. `paired files` lists every file as a case; other layouts list only one. */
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
