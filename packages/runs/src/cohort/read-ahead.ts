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

/** A smaller file is inflated before a thread has started. */
const leastBytes = 2 ** 22;
const script = new URL('reader.js', import.meta.url);

/** Frequent small collections free the pieces of a file as soon as they are used. */
export const resourceLimits = { maxYoungGenerationSizeMb: 3 };

function isSlowToRead(path: string): boolean {
  try {
    return /\.(gz|nrrd|mha)$/i.test(path) && statSync(path).size >= leastBytes;
  } catch {
    return false;
  }
}

/**
 * Reads and hashes a command's only scan in another thread, while this one loads the backend and the model. After a failure it
 * gives nothing, so that the usual read reports the cause.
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
  // A command that fails first does not wait for it.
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
