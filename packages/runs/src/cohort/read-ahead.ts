import { existsSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { ScanId } from '@tomokit/datasets';
import type { Finding, Volume } from '@tomokit/volume';
import type { ReadOptions } from '@tomokit/volume-io/node';

interface ReadScan {
  readonly volume: Volume;
  readonly id: ScanId;
  readonly findings: readonly Finding[];
}

/** Gives the scan that was read ahead, once, if it is the one at this path. */
export type TakeScan = (path: string, options: ReadOptions) => Promise<ReadScan | undefined>;

/** A smaller file is decompressed in less time than a thread takes to start. */
const leastBytes = 2 ** 22;
const script = new URL('reader.js', import.meta.url);

/** A small young generation is collected often, which frees a file's chunks soon after their use. */
export const resourceLimits = { maxYoungGenerationSizeMb: 3 };

function isSlowToRead(path: string): boolean {
  try {
    return /\.(gz|nrrd|mha)$/i.test(path) && statSync(path).size >= leastBytes;
  } catch {
    return false;
  }
}

/**
 * Reads and hashes a command's only scan in a worker thread, while the backend and the model load. After a
 * failure it returns nothing, so that the ordinary read reports the cause.
 */
export function readAhead(paths: readonly string[], options: ReadOptions): TakeScan | undefined {
  const path = resolve(paths[0]);
  if (paths.length > 1 || availableParallelism() < 2 || !isSlowToRead(path) || !existsSync(script))
    return undefined;
  const worker = new Worker(script, { workerData: [path, options], execArgv: [], resourceLimits });
  let reading: Promise<ReadScan | undefined> | undefined = new Promise((end) => {
    const fail = () => end(undefined);
    worker.once('message', end).once('error', fail).once('exit', fail);
  });
  // If the command fails first, the process must not wait for the worker.
  worker.unref();
  return async (wanted, { volume, prefer, signal, onFinding }) => {
    const taken =
      wanted === path && volume === options.volume && prefer === options.prefer ? reading : undefined;
    reading = undefined;
    const stop = () => void worker.terminate();
    worker.ref();
    signal?.addEventListener('abort', stop);
    const read = await taken;
    signal?.removeEventListener('abort', stop);
    stop();
    for (const finding of read?.findings ?? []) onFinding?.(finding);
    return read;
  };
}
