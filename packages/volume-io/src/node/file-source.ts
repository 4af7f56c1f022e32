import { createReadStream } from 'node:fs';
import { open, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import { TomokitError } from '@tomokit/volume';
import { type Compression, type Source, damagedCompressionError, quoted } from '../source.js';
import { resolveAsStored } from './files.js';
import { fileSystemError } from '@tomokit/volume/node/internal';

const inflaters = { gzip: createGunzip, deflate: createInflate, 'deflate-raw': createInflateRaw };

async function readRange(path: string, start: number, length: number): Promise<Uint8Array> {
  let file;
  try {
    file = await open(path);
    const bytes = new Uint8Array(length);
    let done = 0;
    while (done < length) {
      const { bytesRead } = await file.read(bytes, done, Math.min(length - done, 2 ** 30), start + done);
      if (bytesRead === 0) break;
      done += bytesRead;
    }
    return bytes.subarray(0, done);
  } catch (error) {
    throw fileSystemError('read', path, error);
  } finally {
    await file?.close();
  }
}

/** Little more is read than the caller takes. */
async function* plainChunks(
  path: string,
  start: number,
  compression: Compression | undefined,
  mostBytes: number,
): AsyncGenerator<Uint8Array, void> {
  if (compression === 'bzip2') return yield* (await import('./bzip2.js')).bunzip(path, start, mostBytes);
  const chunkSize = Math.min(2 ** 20, Math.max(2 ** 10, mostBytes));
  try {
    const stored = createReadStream(path, { start, highWaterMark: chunkSize });
    // A failure of either stream surfaces in the iteration.
    yield* compression ? pipeline(stored, inflaters[compression]({ chunkSize }), () => {}) : stored;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw code?.startsWith('Z_') ? damagedCompressionError(error) : fileSystemError('read', path, error);
  }
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** Opens a file that a header names, but only within its folder, so it cannot expose arbitrary files. */
async function confinedSource(header: string, name: string): Promise<Source | undefined> {
  const folder = dirname(resolve(header));
  const path = resolveAsStored(folder, name);
  if (isInside(folder, path)) {
    const real = await realpath(path).catch(() => undefined);
    if (real === undefined) return undefined;
    // The header and its data file may both be symbolic links into another folder.
    const homes = [await realpath(folder), dirname(await realpath(header))];
    if (homes.some((home) => isInside(home, real))) return fileSource(path);
  }
  throw new TomokitError(
    'bad-input',
    `the file that goes with it, ${quoted(name)}, is or links to a place outside its folder; put the two in one folder`,
  );
}

export async function fileSource(path: string): Promise<Source> {
  const found = await stat(path).catch((error: unknown) => {
    throw fileSystemError('read', path, error);
  });
  if (!found.isFile()) {
    throw new TomokitError('bad-input', 'this is a folder, pipe or device, not a file', { file: path });
  }
  return {
    name: path,
    length: found.size,
    read: (start, length) => readRange(path, start, Math.max(0, Math.min(length, found.size - start))),
    chunks: (start, compression, mostBytes) => plainChunks(path, start, compression, mostBytes),
    beside: (name) => confinedSource(path, name),
  };
}
