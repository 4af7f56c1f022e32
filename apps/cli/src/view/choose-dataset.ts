import { lstat } from 'node:fs/promises';
import { relative } from 'node:path';
import { isDataset } from '@tomokit/datasets/node';
import { type ReadingList, listForReading } from '@tomokit/datasets/node/internal';
import { TomokitError } from '@tomokit/volume';
import { isInside } from '@tomokit/volume-io/node/internal';
import type { Confined } from './confined.js';

/** Saving through a link would change a file that others share. */
export async function writableName(file: string, within: Confined): Promise<string | undefined> {
  const found = await lstat(file).catch(() => undefined);
  return found?.isSymbolicLink() ? undefined : within.nameOf(file);
}

export const listWithin = (path: string, within: Confined): Promise<ReadingList | undefined> =>
  listForReading(path, async (file) => (await writableName(file, within)) !== undefined);

/** The folder itself, or else the data set in it that has most of the results' cases. */
export async function chooseDataset(
  others: readonly string[],
  names: Set<string>,
  within: Confined,
): Promise<string> {
  const { root } = within;
  if (await isDataset(root)) return root;
  const found: { path: string; shared: number }[] = [];
  for (const path of others) {
    if (found.some((one) => isInside(one.path, path)) || !(await within.nameOf(path))) continue;
    const list = await isDataset(path).then((is) => (is ? listWithin(path, within) : undefined));
    if (list) found.push({ path, shared: list.cases.filter(({ entry }) => names.has(entry.name)).length });
  }
  const [best, next] = found.sort((a, b) => b.shared - a.shared);
  if (!best || best.shared > 0) return best?.path ?? root;
  const { cases: dicom = [] } = (await listWithin(root, within)) ?? {};
  if (dicom.some(({ entry }) => !found.some(({ path }) => isInside(entry.image, path)))) return root;
  if (!next) return best.path;
  const some = found.slice(0, 3).map(({ path }) => relative(root, path));
  const message = `this folder holds several data sets, such as ${some.join(', ')}: name one, or add a manifest.csv`;
  throw new TomokitError('bad-input', message, { file: root });
}
