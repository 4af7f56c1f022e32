import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, parse, resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import stubborn from 'stubborn-fs';

const reasons: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied, or another program has it open',
  EBUSY: 'another program has it open',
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
  const { code = '', errno = 0, message } = cause as NodeJS.ErrnoException;
  const reason = reasons[code] ?? getSystemErrorMap().get(errno)?.[1] ?? message;
  return new TomokitError('file-system', `cannot ${action} it: ${reason}`, { file, cause });
}

/** As `resolve`, for a name that a file gives. macOS may store é as e and an accent, which other systems tell apart. */
export function resolveAsStored(folder: string, name: string): string {
  const paths = [...new Set([name, name.normalize('NFD'), name.normalize()])].map((one) =>
    resolve(folder, one),
  );
  return (paths.length > 1 && paths.find((path) => existsSync(path))) || paths[0];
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

/** A whole file, of up to 16 MiB, without its byte order mark: UTF-8, or the UTF-16 that PowerShell's `>` writes. */
export async function readText(path: string): Promise<string> {
  try {
    const found = await stat(path);
    // A device may never end, and a pipe never start.
    if (!found.isFile() && !found.isDirectory()) {
      throw new TomokitError('bad-input', 'this is a pipe or a device, not a file', { file: path });
    }
    if (found.size > mostTextBytes) {
      throw new TomokitError('too-large', 'this is past the limit of 16 MiB for a text file', { file: path });
    }
    const bytes = await readBytes(path);
    return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
  } catch (error) {
    throw fileSystemError('read', path, error);
  }
}

/** Windows renames nothing that another program has open, as a virus scanner does for a moment. */
const rename = (from: string, to: string) => stubborn.retry.rename({ timeout: 10_000 })(from, to);

type Content = string | Uint8Array | Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

async function writeBeside(path: string, temporary: string, content: Content): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile()) {
    throw new TomokitError('file-system', 'cannot write it: it is a folder or a device', { file: path });
  }
  const folder = resolve(dirname(path));
  // Windows refuses to make a drive's root, even though it is there.
  if (folder !== parse(folder).root) await mkdir(folder, { recursive: true });
  await writeFile(temporary, content, { flag: 'wx', mode: existing?.mode, flush: true });
}

/** For files that belong together: none gets its name until all are written, so a full disk changes none. */
export async function writeFilesAtomically(
  files: readonly (readonly [path: string, content: Content])[],
): Promise<void> {
  const temporaries = files.map(([path]) => join(dirname(path), `.${randomUUID()}.tmp`));
  let at = 0;
  try {
    for (; at < files.length; at++) await writeBeside(files[at][0], temporaries[at], files[at][1]);
    for (at = 0; at < files.length; at++) await rename(temporaries[at], files[at][0]);
  } catch (error) {
    // The first failure is the one to report.
    await Promise.allSettled(temporaries.map((temporary) => rm(temporary, { force: true })));
    throw fileSystemError('write', files[at][0], error);
  }
}

/**
 * Writes beside `path` and then renames, so that a reader or a crash finds the old file or the whole
 * new one. Missing folders are made. A file that is replaced keeps its permissions.
 */
export function writeFileAtomically(path: string, content: Content): Promise<void> {
  return writeFilesAtomically([[path, content]]);
}
