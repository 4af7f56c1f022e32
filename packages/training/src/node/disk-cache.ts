import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { TomokitError, type VoxelArray } from '@tomokit/volume';
import type { ArrayCache, CachedArray } from '../cache.js';

type Move = (file: number, array: VoxelArray, start: number, bytes: number, position: number) => number;

/** What `openDiskCache` gives. */
export interface DiskCache extends ArrayCache {
  /** Frees the disk space. Its arrays cannot be read afterwards. */
  close(): void;
}

/**
 * Opens a cache in one file of an existing folder. The file is unlinked before anything is written to it, so
 * the system frees it however the process ends, and no scan is left behind.
 */
export function openDiskCache(folder: string): DiskCache {
  function attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      const message = `cannot keep the prepared cases here: ${(cause as Error).message}`;
      throw new TomokitError('file-system', message, { file: folder, cause });
    }
  }

  const path = join(folder, `.cache-${randomUUID()}`);
  let file: number | undefined = attempt(() => openSync(path, 'wx+', 0o600));
  attempt(() => unlinkSync(path));
  let usedBytes = 0;

  function transfer(move: Move, array: VoxelArray, position: number): void {
    const open = file;
    // The system gives a closed file's number to the next one that is opened.
    if (open === undefined) throw new TomokitError('bad-argument', 'the cache has been closed');
    attempt(() => {
      for (let done = 0, moved; done < array.byteLength; done += moved) {
        moved = move(open, array, done, array.byteLength - done, position + done);
        if (moved === 0) throw new Error('their file has been cut short');
      }
    });
  }

  function put<Data extends VoxelArray>(array: Data): CachedArray<Data> {
    // `read` must not refer to the array, or it would stay in memory.
    const { length, BYTES_PER_ELEMENT: width } = array;
    const Type = (array instanceof Uint8Array ? Uint8Array : array.constructor) as new (n: number) => Data;
    const offset = usedBytes;
    transfer(writeSync, array, offset);
    usedBytes += array.byteLength;
    return {
      read(start = 0, end = length, spent) {
        const count = Math.max(0, Math.min(end, length) - start);
        const values = spent?.length === count ? spent : new Type(count);
        transfer(readSync, values, offset + start * width);
        return values;
      },
    };
  }

  return {
    put,
    close() {
      if (file !== undefined) closeSync(file);
      file = undefined;
    },
  };
}
