import { realpath } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { fileSystemError } from '@tomokit/volume/node/internal';
import { isInside } from '@tomokit/volume-io/node/internal';

/** Restricts file access to one folder, even through symlinks. Hidden files count as outside it. */
export interface Confined {
  /** The folder's real path, with symlinks resolved. */
  readonly root: string;
  /** A file's relative path for the page, or undefined if it leads outside. The file need not exist. */
  nameOf(file: string): Promise<string | undefined>;
  /** The real path for such a relative path, or undefined if it leads outside. */
  fileOf(name: string): Promise<string | undefined>;
}

/** As `realpath`, also for a file that is not there yet. */
async function realPlace(path: string): Promise<string> {
  return realpath(path).catch(async () =>
    dirname(path) === path ? path : join(await realPlace(dirname(path)), basename(path)),
  );
}

export async function confine(folder: string): Promise<Confined> {
  const root = await realpath(folder).catch((error: unknown) => {
    throw fileSystemError('read', folder, error);
  });
  const partsOf = (file: string): string[] => relative(root, file).split(sep);
  async function follow(file: string): Promise<string | undefined> {
    const real = await realPlace(file);
    return isInside(root, real) ? real : undefined;
  }
  const isPlain = (part: string): boolean => !/^\.|\0/.test(part) && !part.includes(sep);
  return {
    root,
    async nameOf(file) {
      const real = await follow(resolve(file));
      // A symlink keeps its own name, by which a header finds its data file. Its target may be hidden.
      const parts = real && partsOf(isInside(root, file) ? file : real);
      return parts && parts.every(isPlain) ? parts.join('/') : undefined;
    },
    async fileOf(name) {
      const parts = name.split('/');
      return parts.every(isPlain) ? follow(join(root, ...parts)) : undefined;
    },
  };
}
