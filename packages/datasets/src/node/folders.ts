import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { parseJson } from '@tomokit/annotations/internal';
import { aboutFile } from '@tomokit/volume/internal';
import { caseName, isVolumePath } from '@tomokit/volume-io/node';
import { isHidden, readText } from '@tomokit/volume-io/node/internal';
import { fileSystemError } from '@tomokit/volume/node/internal';

export interface Item {
  readonly name: string;
  readonly path: string;
  readonly isFolder: boolean;
}

const byName = new Intl.Collator('en', { numeric: true });

export const isFolder = (path: string): Promise<boolean> =>
  stat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );

/** The path, or undefined if nothing is there. Other errors, such as a denied permission, are thrown. */
export async function ifPresent(path: string): Promise<string | undefined> {
  try {
    await stat(path);
    return path;
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw fileSystemError('read', path, error);
  }
}

/** A folder's entries by name, without hidden files such as macOS's `._`. Empty if it is not a folder. */
export async function listFolder(folder: string | undefined): Promise<Item[]> {
  if (folder === undefined || !(await isFolder(folder))) return [];
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    throw fileSystemError('read', folder, error);
  });
  const items = entries
    .filter(({ name }) => !isHidden(name))
    .sort((a, b) => byName.compare(a.name, b.name))
    .map(async (entry) => {
      const path = join(folder, entry.name);
      return {
        name: entry.name,
        path,
        isFolder: entry.isSymbolicLink() ? await isFolder(path) : entry.isDirectory(),
      };
    });
  return Promise.all(items);
}

export const isVolume = ({ name, isFolder }: Item): boolean => !isFolder && isVolumePath(name);

/** The path of the first item whose name fits. */
export const pathNamed = (items: readonly Item[], pattern: RegExp): string | undefined =>
  items.find(({ name }) => pattern.test(name))?.path;

/** The path of the first volume whose name, without its extension, matches. */
export const volumeNamed = (items: readonly Item[], pattern: RegExp): string | undefined =>
  items.find((item) => isVolume(item) && pattern.test(caseName(item.name)))?.path;

/** A JSON file that holds an object. */
export function readJson(path: string): Promise<Readonly<Record<string, unknown>>> {
  return aboutFile(path, async () => ({ ...parseJson(await readText(path)) }));
}
