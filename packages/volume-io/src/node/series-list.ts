// A `.series` file lists DICOM files, and is accepted wherever a scan's path is.
import { createHash } from 'node:crypto';
import { dirname, relative, resolve, sep } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { readText } from './files.js';
import { readKey } from './key-file.js';
import { filesIn } from './walk.js';

/** Version 1 lists paths. Version 2 lists hashes of paths relative to the folder that the key gives. */
type SeriesList = { files: string[] } & (
  { version: 1 } | { version: 2; pseudonym: string; key: string; labels?: true }
);

export const portablePath = (from: string, to: string): string => relative(from, to).replaceAll(sep, '/');

const hashOf = (pseudonym: string, folder: string, file: string): string =>
  createHash('sha256')
    .update(`${pseudonym}\n${portablePath(folder, file).normalize()}`)
    .digest('hex')
    .slice(0, 16);

export async function readSeriesList(path: string): Promise<SeriesList> {
  const text = await readText(path);
  try {
    const list = JSON.parse(text) as SeriesList;
    const words = list.version === 2 ? [list.pseudonym, list.key, ...list.files] : list.files;
    if ([1, 2].includes(list.version) && words.every((word) => typeof word === 'string')) return list;
  } catch {
    // It is refused below.
  }
  throw new TomokitError(
    'bad-input',
    'this list of DICOM files is damaged, or of a newer tomokit; run tomokit index again',
  );
}

/** The paths of a list's files, with an empty one for each that is not found. */
export async function listedFiles(path: string): Promise<string[]> {
  const list = await readSeriesList(path);
  if (list.version === 1) return list.files.map((file) => resolve(dirname(path), file));
  const { pseudonym, key, files } = list;
  const folder = (await readKey(resolve(dirname(path), key))).get(pseudonym);
  if (folder === undefined) {
    throw new TomokitError(
      'bad-input',
      `its path is not in the key ${key.split('/').at(-1)}; put that back beside the manifest, or run tomokit index again`,
    );
  }
  const found = new Map(files.map((hash) => [hash, '']));
  for await (const file of filesIn(folder, { recursive: true, skipUnreadable: true })) {
    const hash = hashOf(pseudonym, folder, file);
    if (found.has(hash)) found.set(hash, file);
  }
  return [...found.values()];
}

/** Writes a list with hashes in place of file names. The key must map the pseudonym to `folder`. */
export function writeSeriesList(
  path: string,
  series: { pseudonym: string; key: string; folder: string; files: readonly string[]; labels?: true },
): Promise<void> {
  const { pseudonym, key, folder, files, labels } = series;
  const list: SeriesList = {
    version: 2,
    pseudonym,
    key: portablePath(dirname(path), key),
    labels,
    files: files.map((file) => hashOf(pseudonym, folder, file)),
  };
  return writeFileAtomically(path, JSON.stringify(list, null, 1));
}
