import { type Progress, type TaskOptions, TomokitError } from '@tomokit/volume';
import { checkOptions, wrongArgument } from '@tomokit/volume/internal';
import { type ArrayCache, memoryCache } from './cache.js';
import type { CheckpointStore } from './checkpoint.js';

/** The options that `measureTraining` gives its callback, to pass on to the training function. */
export interface MeasuringHooks extends TaskOptions {
  readonly cache: ArrayCache;
  readonly checkpoints: CheckpointStore;
}

/** What `measureTraining` found. */
export interface TrainingCost {
  /** The steps of the whole run. `measuredSteps` is how many were run to measure it. */
  readonly steps: number;
  readonly measuredSteps: number;
  /** The time before the first step. */
  readonly preparationSeconds: number;
  readonly secondsPerStep: number;
  readonly cachedBytes: number;
  readonly checkpointBytes: number;
}

const leastSteps = 3;

/**
 * Measures the time and storage of a training run, by running it for `seconds` (default 8) or three steps,
 * whichever is longer. `start` must pass the hooks on to the training function.
 */
export async function measureTraining(
  start: (hooks: MeasuringHooks) => Promise<unknown>,
  options: TaskOptions & { readonly seconds?: number } = {},
): Promise<TrainingCost> {
  checkOptions(options, '{ onProgress }');
  const { signal, onProgress, seconds = 8 } = options;
  if (typeof start !== 'function') throw wrongArgument(start, 'start', 'a function of the hooks');
  signal?.throwIfAborted();
  const enough = new AbortController();
  const ticksMs: number[] = [];
  let [steps, cachedBytes, checkpointBytes] = [0, 0, 0];

  const cache: ArrayCache = { put: (array) => ((cachedBytes += array.byteLength), memoryCache.put(array)) };
  const checkpoints: CheckpointStore = {
    load: () => Promise.resolve(undefined),
    isDue: (step) => step === 1,
    save({ values, optimiser }) {
      const arrays = [...values, ...optimiser.moments.flatMap(({ mean, square }) => [mean, square])];
      checkpointBytes = arrays.reduce((sum, { byteLength }) => sum + byteLength, 0);
      return Promise.resolve();
    },
  };
  function tick(progress: Progress): void {
    if (progress.stage !== 'training') return onProgress?.(progress);
    steps = progress.total;
    ticksMs.push(performance.now());
    if (progress.done >= leastSteps && performance.now() - ticksMs[0] > 1000 * seconds) enough.abort();
  }

  const either = signal ? AbortSignal.any([signal, enough.signal]) : enough.signal;
  const startMs = performance.now();
  try {
    await start({ cache, checkpoints, signal: either, onProgress: tick });
  } catch (error) {
    if (!enough.signal.aborted || error !== enough.signal.reason) throw error;
  }
  signal?.throwIfAborted();
  if (ticksMs.length < 2) {
    throw new TomokitError(
      'bad-argument',
      'no step was seen: start must pass the hooks on, and return its promise',
    );
  }

  // The early steps also compile kernels.
  const warm = ticksMs.slice(Math.min(Math.floor(ticksMs.length / 2), ticksMs.length - 2));
  return {
    steps,
    measuredSteps: ticksMs.length - 1,
    preparationSeconds: (ticksMs[0] - startMs) / 1000,
    secondsPerStep: (warm.at(-1)! - warm[0]) / (warm.length - 1) / 1000,
    cachedBytes,
    checkpointBytes,
  };
}
