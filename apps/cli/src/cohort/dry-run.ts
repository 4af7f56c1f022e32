import { totalmem } from 'node:os';
import type { ArrayCache, CheckpointStore } from '@tomokit/training';
import type { Progress, TaskOptions } from '@tomokit/volume';
import { alignColumns, countOf } from '../output.js';
import { formatDuration } from '../progress.js';
import type { Trainer } from './trainers.js';
import { type CheckedCase, fewOf, hashCases } from './training-cases.js';

export interface RunEstimate {
  readonly cases: number;
  readonly steps: number;
  readonly measured: { readonly cases: number; readonly steps: number };
  readonly preparationSeconds: number;
  readonly secondsPerStep: number;
  readonly hours: number;
  /** This process's peak. */
  readonly memoryBytes: number;
  /** The machine's, or the job's limit. */
  readonly availableMemoryBytes: number;
  /** The prepared cases, and two checkpoints. */
  readonly diskBytes: number;
}

const measuredCases = 3;
const measuredMs = 8000;
const leastSteps = 3;

const sumOf = (values: readonly number[]) => values.reduce((sum, value) => sum + value, 0);

/** Prepares a few cases and trains on them for a few seconds, in memory, and scales that up to the whole run. */
export async function estimateRun(
  trainer: Trainer,
  cases: readonly CheckedCase[],
  { seed, onProgress }: TaskOptions & { seed: number },
): Promise<RunEstimate> {
  const { memoryCache } = await import('@tomokit/training');
  const few = fewOf(cases, measuredCases);
  const enough = new AbortController();
  const ticksMs: number[] = [];
  let [steps, cachedBytes, checkpointBytes] = [0, 0, 0];

  const cache: ArrayCache = { put: (array) => ((cachedBytes += array.byteLength), memoryCache.put(array)) };
  const checkpoints: CheckpointStore = {
    load: () => Promise.resolve(undefined),
    isDue: (step) => step === 1,
    save({ values, optimiser }) {
      const arrays = [...values, ...optimiser.moments.flatMap(({ mean, square }) => [mean, square])];
      checkpointBytes = sumOf(arrays.map(({ byteLength }) => byteLength));
      return Promise.resolve();
    },
  };
  function tick(progress: Progress): void {
    if (progress.stage !== 'training') return onProgress?.(progress);
    steps = progress.total;
    ticksMs.push(performance.now());
    if (progress.done >= leastSteps && performance.now() - ticksMs[0] > measuredMs) enough.abort();
  }

  const startMs = performance.now();
  await hashCases(few, { onProgress });
  try {
    await trainer.train(few, {
      seed,
      cache,
      checkpoints,
      signal: enough.signal,
      onProgress: tick,
      onStep() {},
    });
  } catch (error) {
    if (error !== enough.signal.reason) throw error;
  }

  // The early steps also compile kernels.
  const warm = ticksMs.slice(Math.min(Math.floor(ticksMs.length / 2), ticksMs.length - 2));
  const secondsPerStep = (warm.at(-1)! - warm[0]) / (warm.length - 1) / 1000;
  const scale = sumOf(cases.map(({ voxels }) => voxels)) / sumOf(few.map(({ voxels }) => voxels));
  const preparationSeconds = (scale * (ticksMs[0] - startMs)) / 1000;
  steps = trainer.countSteps(cases, { cases: few, steps });
  return {
    cases: cases.length,
    steps,
    measured: { cases: few.length, steps: ticksMs.length - 1 },
    preparationSeconds,
    secondsPerStep,
    hours: (preparationSeconds + steps * secondsPerStep) / 3600,
    memoryBytes: 1024 * process.resourceUsage().maxRSS,
    availableMemoryBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity),
    diskBytes: Math.round(scale * cachedBytes) + 2 * checkpointBytes,
  };
}

const formatBytes = (bytes: number) =>
  bytes < 2 ** 30 ? `${Math.ceil(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;

export function describeEstimate(estimate: RunEstimate): string[] {
  const { cases, steps, measured, preparationSeconds, secondsPerStep, hours } = estimate;
  return [
    ...alignColumns([
      [
        'Preparing',
        `${formatDuration(1000 * preparationSeconds)} for ${countOf(cases, 'case')}, at each start`,
      ],
      ['Training', `${countOf(steps, 'step')} of ${Number(secondsPerStep.toPrecision(3))} s`],
      ['In all', `${Number(hours.toPrecision(3))} hours (${formatDuration(3_600_000 * hours)})`],
      [
        'Memory',
        `${formatBytes(estimate.memoryBytes)} at the peak, of ${formatBytes(estimate.availableMemoryBytes)}`,
      ],
      ['Disk', `${formatBytes(estimate.diskBytes)} while it runs`],
    ]),
    `Measured here on ${countOf(measured.cases, 'case')} and ${countOf(measured.steps, 'step')}. Nothing was written.`,
  ];
}
