import * as tf from '@tensorflow/tfjs-core';
import { activeBackendName } from './kernels/kernel.js';
import { checkNumbers } from './settings.js';

/** Implemented by a backend that is fast only on large batches: its preferred values per tensor. */
export interface Batching {
  readonly preferredValues?: number;
}

/** The active backend's preferred batch size, if an item's largest tensor has `values` values. 1 on a CPU. */
export function preferredBatchSize(values: number): number {
  checkNumbers({ values }, { least: 1 });
  activeBackendName();
  const { preferredValues = 0 } = tf.backend() as Batching;
  return Math.max(1, Math.floor(preferredValues / values));
}
