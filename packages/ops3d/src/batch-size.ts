import * as tf from '@tensorflow/tfjs-core';
import { activeBackendName } from './kernels/kernel.js';
import { checkNumbers } from './settings.js';

/** A backend that needs much work at once to be fast says how large it likes a tensor. */
export interface Batching {
  readonly preferredValues?: number;
}

/** How many items to compute at once, if each takes `values` in the largest tensor. On a CPU, 1. */
export function preferredBatchSize(values: number): number {
  checkNumbers({ values }, { least: 1 });
  activeBackendName();
  const { preferredValues = 0 } = tf.backend() as Batching;
  return Math.max(1, Math.floor(preferredValues / values));
}
