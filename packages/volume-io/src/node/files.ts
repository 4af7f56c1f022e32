import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { TomokitError, isTomokitError } from '@tomokit/volume';

const reasons: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EISDIR: 'it is a folder, not a file',
  ENOTDIR: 'a part of its path is a file, not a folder',
  EEXIST: 'a part of its path is a file, not a folder',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EROFS: 'the file system is read-only',
};

/** Puts an error of `node:fs` into plain words, with the file's name. */
export function fileSystemError(action: 'read' | 'write', file: string, cause: unknown): TomokitError {
  if (isTomokitError(cause)) return cause;
  const { code = '', message } = cause as NodeJS.ErrnoException;
  return new TomokitError('file-system', `cannot ${action} it: ${reasons[code] ?? message}`, { file, cause });
}

/** A whole file, of up to 2 GiB. */
export async function readBytes(path: string): Promise<Uint8Array<ArrayBuffer>> {
  try {
    const { buffer, byteOffset, length } = await readFile(path);
    return new Uint8Array(buffer, byteOffset, length);
  } catch (error) {
    throw fileSystemError('read', path, error);
  }
}

const mostTextBytes = 2 ** 24;

/** A whole UTF-8 file, of up to 16 MiB, without its byte order mark. */
export async function readText(path: string): Promise<string> {
  try {
    if ((await stat(path)).size > mostTextBytes) {
      throw new TomokitError('too-large', 'this is past the limit of 16 MiB for a text file', { file: path });
    }
    return new TextDecoder().decode(await readBytes(path));
  } catch (error) {
    throw fileSystemError('read', path, error);
  }
}

/**
 * Writes beside `path` and then renames, so that a reader or a crash finds the old file or the whole
 * new one. Missing folders are made. A file that is replaced keeps its permissions.
 */
export async function writeFileAtomically(
  path: string,
  content: string | Uint8Array | Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<void> {
  const temporary = join(dirname(path), `.${randomUUID()}.tmp`);
  try {
    const existing = await stat(path).catch(() => undefined);
    if (existing && !existing.isFile()) {
      throw new TomokitError('file-system', 'cannot write it: it is a folder or a device', { file: path });
    }
    await mkdir(dirname(path), { recursive: true });
    await writeFile(temporary, content, { flag: 'wx', mode: existing?.mode, flush: true });
    await rename(temporary, path);
  } catch (error) {
    // The first failure is the one to report.
    await rm(temporary, { force: true }).catch(() => {});
    throw fileSystemError('write', path, error);
  }
}
