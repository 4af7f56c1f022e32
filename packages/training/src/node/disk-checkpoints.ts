import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import { renameWhenFree } from '@tomokit/volume/node/internal';
import { decodeCheckpoint, encodeCheckpoint } from '../checkpoint-file.js';
import type { CheckpointStore } from '../checkpoint.js';

/** The options of `openDiskCheckpoints`. */
export interface DiskCheckpointOptions {
  /** The time from one save to the next. Default 60. */
  readonly everySeconds?: number;
}

/**
 * Keeps a run's latest checkpoint in the file `path`, whose folder must exist. A crash leaves the old checkpoint
 * or the whole new one. The first step is saved too, so that a disk with no room shows at once.
 */
export function openDiskCheckpoints(path: string, options: DiskCheckpointOptions = {}): CheckpointStore {
  const { everySeconds = 60 } = options;
  const temporary = `${path}.tmp`;
  let savedAtMs = -Infinity;
  return {
    async load() {
      try {
        return existsSync(path) ? decodeCheckpoint(await readFile(path)) : undefined;
      } catch (cause) {
        const code = isTomokitError(cause) ? cause.code : 'file-system';
        const advice = code === 'bad-input' ? '; to train from the start, remove it' : '';
        throw new TomokitError(code, (cause as Error).message + advice, { file: path, cause });
      }
    },
    isDue: () => performance.now() - savedAtMs >= 1000 * everySeconds,
    async save(checkpoint) {
      const bytes = encodeCheckpoint(checkpoint);
      try {
        await writeFile(temporary, bytes, { flush: true });
        await renameWhenFree(temporary, path, 60);
      } catch (cause) {
        await Promise.allSettled([rm(temporary)]);
        const message = `cannot write it: ${(cause as Error).message}`;
        throw new TomokitError('file-system', message, { file: path, cause });
      }
      savedAtMs = performance.now();
    },
  };
}
