import type { TaskOptions } from '@tomokit/volume';
import { availableMemoryBytes } from '@tomokit/volume/internal';
import { alignColumns, countOf } from '../output.js';
import { formatDuration } from '../progress.js';
import type { Trainer } from './trainer.js';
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

const voxelsIn = (cases: readonly CheckedCase[]) => cases.reduce((sum, { voxels }) => sum + voxels, 0);

/** Prepares a few cases and trains on them for a few seconds, in memory, and scales that up to the whole run. */
export async function estimateRun(
  trainer: Trainer,
  cases: readonly CheckedCase[],
  { seed, onProgress }: TaskOptions & { seed: number },
): Promise<RunEstimate> {
  const { measureTraining } = await import('@tomokit/training');
  const few = fewOf(cases, measuredCases);
  const run = await measureTraining(
    async (hooks) => trainer.train(few, { ...hooks, seed, hashes: await hashCases(few, hooks), onStep() {} }),
    { onProgress },
  );
  const { secondsPerStep, cachedBytes, checkpointBytes } = run;
  const scale = voxelsIn(cases) / voxelsIn(few);
  const preparationSeconds = scale * run.preparationSeconds;
  const steps = trainer.countSteps(cases, { cases: few, steps: run.steps });
  return {
    cases: cases.length,
    steps,
    measured: { cases: few.length, steps: run.measuredSteps },
    preparationSeconds,
    secondsPerStep,
    hours: (preparationSeconds + steps * secondsPerStep) / 3600,
    memoryBytes: 1024 * process.resourceUsage().maxRSS,
    availableMemoryBytes: availableMemoryBytes(),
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
