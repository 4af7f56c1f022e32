import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { availableMemoryBytes } from '@tomokit/volume/internal';

/** The limit on memory, in training and prediction. */
export interface MemoryOptions {
  /**
   * Work that is estimated to need more is refused at once. Default: the least of the machine's memory, a
   * container's limit and a Slurm job's; none in a browser.
   */
  readonly memoryLimitBytes?: number;
}

const mebibyte = 2 ** 20;
const runtimeBytes = 200 * mebibyte;

/** 1 if the backend keeps tensors in the process's memory, so that they count towards its limit; else 0. */
export const hostShare = (): number => Number(['simd', 'wasm', 'cpu'].includes(tf.getBackend()));

/** Refuses work whose arrays of `bytes` would not fit beside the runtime. */
export function refuseBeyond(bytes: number, work: string, advice: string, options: MemoryOptions): void {
  const { memoryLimitBytes = availableMemoryBytes() } = options;
  if (runtimeBytes + bytes <= memoryLimitBytes) return;
  const [needed, limit] = [runtimeBytes + bytes, memoryLimitBytes].map((size) => Math.round(size / mebibyte));
  throw new TomokitError(
    'too-large',
    `${work} needs about ${needed} MiB of memory, and the limit is ${limit} MiB: give it more, or ${advice}`,
  );
}

/** The peak bytes of a segmentation loss and its gradient, for this many logits. A test measures it. */
export const lossBytes = (logits: number): number => 4 * 14 * logits;
