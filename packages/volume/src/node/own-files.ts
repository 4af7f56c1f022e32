// A file that differs from what tomokit wrote is the user's, and is never replaced or removed.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { appendFile, mkdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { TomokitError } from '../errors.js';
import { writeFilesAtomically } from './atomic-write.js';
import { fileSystemError } from './file-errors.js';

export async function fileHash(path: string): Promise<string> {
  const hash = createHash('sha256');
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 }))
      hash.update(chunk as Buffer);
  } catch (error) {
    throw fileSystemError('read', path, error);
  }
  return hash.digest('hex');
}

/** A check by date, for files without a hash. The margin is for copying, which shifts dates a little. */
export const isChangedSince = async (path: string, writtenMs: number): Promise<boolean> =>
  (await stat(path)).mtimeMs > writtenMs + 500;

export const refusal = (file: string, problem: string): TomokitError =>
  new TomokitError('bad-argument', `${problem}: move it away, or choose another place (--out)`, { file });

export const changedFile = (file: string): TomokitError =>
  refusal(file, 'this was changed after tomokit wrote it, so it is kept');

/** The files that tomokit has written into a folder, by their paths from there. */
export interface OwnFiles {
  readonly names: readonly string[];
  /** Throws if one of these files exists and is not exactly what tomokit wrote. */
  readonly protect: (names: readonly string[]) => Promise<void>;
  /** Writes all of them or none. */
  readonly write: (files: Readonly<Record<string, string | Uint8Array>>) => Promise<void>;
  /** Removes those that are as tomokit wrote them. */
  readonly remove: (names: readonly string[]) => Promise<void>;
}

/** How to recognise tomokit's files in a folder that has no list of hashes yet. */
export interface Unhashed {
  /** The file that was written last. */
  readonly mark: string;
  readonly isOurs: (name: string) => boolean | Promise<boolean>;
}

const listName = '.tomokit-files';
const listHeader = 'tomokit files 1';

/**
 * Opens a folder's append-only list of file hashes. `HASH?NAME` is added before a file is written, so both
 * versions are recognised after a crash. `HASH=NAME` is added afterwards, and voids earlier hashes.
 */
export async function openOwnFiles(folder: string, unhashed?: Unhashed): Promise<OwnFiles> {
  const list = join(folder, listName);
  const text = existsSync(list) ? await readFile(list, 'utf8') : '';
  const [header, ...lines] = text.split(/\r?\n/);
  if (text && header !== listHeader) throw refusal(list, 'this list is damaged, or a newer tomokit wrote it');
  const hashes = new Map<string, string[]>();
  function learn(line: string): void {
    const name = line.slice(65);
    if (name) hashes.set(name, [line.slice(0, 64), ...((line[64] === '?' && hashes.get(name)) || [])]);
  }
  lines.forEach(learn);

  async function append(added: readonly string[]): Promise<void> {
    try {
      await mkdir(folder, { recursive: true });
      const isBegun = existsSync(list) && (await stat(list)).size > 0;
      await appendFile(list, [isBegun ? '' : listHeader, ...added].join('\n'));
    } catch (error) {
      throw fileSystemError('write', folder, error);
    }
    added.forEach(learn);
  }

  const isUnhashed = unhashed && !hashes.has(unhashed.mark) && existsSync(join(folder, unhashed.mark));
  const markedMs = isUnhashed ? (await stat(join(folder, unhashed.mark))).mtimeMs : undefined;

  async function faultOf(name: string): Promise<TomokitError | undefined> {
    const path = join(folder, name);
    if (!existsSync(path) || hashes.get(name)?.includes(await fileHash(path))) return undefined;
    if (markedMs !== undefined && (await unhashed!.isOurs(name)))
      return (await isChangedSince(path, markedMs)) ? changedFile(path) : undefined;
    return hashes.has(name) ? changedFile(path) : refusal(path, 'this is not an earlier result');
  }

  async function protect(some: readonly string[]): Promise<void> {
    for (const name of some) {
      const fault = await faultOf(name);
      if (fault) throw fault;
    }
  }

  return {
    names: [...hashes.keys()],
    protect,
    async write(files) {
      const entries = Object.entries(files);
      await protect(Object.keys(files));
      const sums = entries.map(([, content]) => createHash('sha256').update(content).digest('hex'));
      const linesWith = (sign: string) => entries.map(([name], i) => sums[i] + sign + name);
      await append(linesWith('?'));
      await writeFilesAtomically(entries.map(([name, content]) => [join(folder, name), content]));
      await append(linesWith('='));
    },
    async remove(some) {
      for (const name of some) if (!(await faultOf(name))) await rm(join(folder, name), { force: true });
    },
  };
}
