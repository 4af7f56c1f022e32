import { existsSync } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { isDataset } from '@tomokit/datasets/node';
import { type ReadingList, folderKey, listForReading, readingsName } from '@tomokit/datasets/node/internal';
import { TomokitError } from '@tomokit/volume';
import { isInside } from '@tomokit/volume-io/node/internal';
import type { Confined } from './confined.js';
import type { Outputs } from './outputs.js';
import { sourcesOf, withResults } from './own-results.js';
import { findScored } from './scored.js';

/** A file's path for the page, unless it is a symlink: saving through one would change a shared file. */
export async function writableName(file: string, within: Confined): Promise<string | undefined> {
  const found = await lstat(file).catch(() => undefined);
  return found?.isSymbolicLink() ? undefined : within.nameOf(file);
}

export const listWithin = (path: string, within: Confined): Promise<ReadingList | undefined> =>
  listForReading(path, async (file) => (await writableName(file, within)) !== undefined);

interface Found extends ReadingList {
  readonly path: string;
}

const hasManifest = (folder: string): boolean => existsSync(join(folder, 'manifest.csv'));

/** The parent of `scans/` passes for unlabelled scans, but the manifest in `scans/` names the references. */
const isWrapper = ({ path, file, cases }: Found): boolean =>
  !file &&
  !existsSync(join(path, readingsName)) &&
  cases.every(({ entry }) => dirname(entry.image) !== path && hasManifest(dirname(entry.image)));

/** A folder inside a data set counts as another data set only if it has a manifest that lists other scans. */
async function findDatasets(folders: readonly string[], within: Confined): Promise<Found[]> {
  const found: Found[] = [];
  for (const path of folders) {
    const outer = found.find((one) => isInside(one.path, path));
    if ((outer && !hasManifest(path)) || (await within.nameOf(path)) === undefined) continue;
    const listing = isDataset(path).then((is) => (is ? listWithin(path, within) : undefined));
    const list = await (outer ? listing.catch(() => undefined) : listing);
    const listed = new Set(outer?.cases.map(({ entry }) => entry.image));
    if (list?.cases.some(({ entry }) => !listed.has(entry.image)) && !isWrapper({ ...list, path }))
      found.push({ ...list, path });
  }
  return found;
}

/** The data sets that the outputs came from or, if that cannot be told, that share case names with them. */
async function concerned(found: readonly Found[], { results, scores }: Outputs): Promise<Found[]> {
  const joined = await Promise.all(found.map(({ cases }) => withResults(cases, results)));
  const sources = new Set<number | undefined>();
  if (found.length > 1) {
    for (const one of scores) sources.add((await findScored(one, joined))?.index);
    for (const out of new Set(results.map(({ folder }) => dirname(folder))))
      for (const index of await sourcesOf(out, joined)) sources.add(index);
  }
  if (found.some((_, i) => sources.has(i))) return found.filter((_, i) => sources.has(i));
  const named = [...results, ...scores.flatMap(({ evaluation }) => [...evaluation.cases])];
  const names = new Set(named.map(({ name }) => folderKey(name)));
  return found.filter((_, i) => joined[i].some(({ keys }) => keys.some((key) => names.has(key))));
}

/** The data sets to show: the folder itself if it is one, and those in it that its results and scores are of. */
export async function chooseDatasets(
  near: readonly string[],
  outputs: Outputs,
  within: Confined,
): Promise<{ shown: string[]; others: string[] }> {
  const { root } = within;
  const outs = new Set(outputs.results.flatMap(({ folder }) => [folder, dirname(folder)]));
  const found = await findDatasets(
    near.filter((path) => path === root || !outs.has(path)),
    within,
  );
  const paths = found.map(({ path }) => path);
  const only = (...shown: string[]) => ({ shown, others: paths.filter((path) => !shown.includes(path)) });
  const wanted = (await concerned(found, outputs)).map(({ path }) => path);
  if (paths[0] === root) return only(...new Set([root, ...wanted]));
  if (wanted.length > 0) return only(...wanted);
  if (paths.length === 0) return only(root);
  const { cases: dicom = [] } = (await listWithin(root, within)) ?? {};
  if (
    dicom.some(
      ({ entry }) => !paths.some((path) => isInside(entry.image, path) || isInside(path, entry.image)),
    )
  )
    return only(root);
  if (paths.length === 1) return only(paths[0]);
  const some = paths.slice(0, 3).map((path) => relative(root, path));
  const message = `this folder holds several data sets, such as ${some.join(', ')}: name one, or add a manifest.csv`;
  throw new TomokitError('bad-input', message, { file: root });
}
