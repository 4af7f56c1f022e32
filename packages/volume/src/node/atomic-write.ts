import { randomUUID } from 'node:crypto';
import { chmod, mkdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, parse, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { TomokitError } from '../errors.js';
import { fileSystemError } from './file-errors.js';

/** Renames, retrying on Windows while another program, such as a virus scanner, has the file open. */
export async function renameWhenFree(from: string, to: string, waitSeconds = 10): Promise<void> {
  const deadlineMs = performance.now() + 1000 * waitSeconds;
  for (;;) {
    try {
      return await rename(from, to);
    } catch (error) {
      const isHeld = /^(EPERM|EBUSY|EACCES)$/.test((error as NodeJS.ErrnoException).code ?? '');
      if (process.platform !== 'win32' || !isHeld || performance.now() > deadlineMs) throw error;
      await setTimeout(100);
    }
  }
}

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
  // The umask has cleared some of the bits. Some shared drives have no modes, and refuse this.
  if (existing) await chmod(temporary, existing.mode).catch(() => {});
}

/** Writes all files under temporary names before renaming any, so that a full disk changes none. */
export async function writeFilesAtomically(
  files: readonly (readonly [path: string, content: Content])[],
): Promise<void> {
  const temporaries = files.map(([path]) => join(dirname(path), `.${randomUUID()}.tmp`));
  let at = 0;
  try {
    for (; at < files.length; at++) await writeBeside(files[at][0], temporaries[at], files[at][1]);
    for (at = 0; at < files.length; at++) await renameWhenFree(temporaries[at], files[at][0]);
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
