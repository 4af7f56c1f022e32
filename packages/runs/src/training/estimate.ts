import { measureTraining } from '@tomokit/training';
import { availableMemoryBytes } from '@tomokit/volume/internal';
import { progressOf } from '../listeners.js';
import type { TaskName } from '../tasks/names.js';
import { checkCases, chooseTrainingCases, fewOf, hashCases } from './cases.js';
import { createTrainer } from './presets.js';
import type { TrainOptions } from './run.js';
import type { CheckedCase } from './trainer.js';
import { withValidation } from './validation.js';

/** The estimated cost of a training run on this machine and backend. */
export interface RunEstimate {
  readonly cases: number;
  readonly steps: number;
  readonly measured: { readonly cases: number; readonly steps: number };
  readonly preparationSeconds: number;
  readonly secondsPerStep: number;
  /** The total time, with 10% added to the steps if the run has validation. */
  readonly hours: number;
  /** The peak memory of this process. */
  readonly memoryBytes: number;
  /** The machine's memory, or the job's limit. */
  readonly availableMemoryBytes: number;
  /** The disk space for the preprocessed cases and two checkpoints. */
  readonly diskBytes: number;
}

const measuredCases = 3;

const voxelsIn = (cases: readonly CheckedCase[]) => cases.reduce((sum, { voxels }) => sum + voxels, 0);

/** Prepares a few cases and trains on them for a few seconds, in memory, and scales that up to the whole run. */
export async function estimateRun(
  task: TaskName,
  dataset: string,
  options: Omit<TrainOptions, 'out'>,
): Promise<RunEstimate> {
  const { seed = 0, onFinding } = options;
  const trainer = await createTrainer(task, options, dataset);
  const { cases: chosen, validation } = await chooseTrainingCases(task, dataset, options);
  const checked = await checkCases(task, chosen, options);
  // No scan is read whole here, so copies of one count as different patients.
  const { cases: roles, entries } = withValidation(
    checked,
    checked.map(({ name, hashes }) => ({ name, scan: name, ...hashes })),
    { onFinding, seed, trainer, own: [], mayHoldOut: !options.cases && validation.length === 0 },
  );
  const cases = entries.filter((_, i) => !roles[i].validation);
  const validates = validation.length > 0 || cases.length < chosen.length;
  await options.onWork?.(await trainer.work(cases));
  const few = fewOf(cases, measuredCases);
  const run = await measureTraining(
    async (hooks) =>
      trainer.train(few, {
        ...hooks,
        seed,
        onFinding,
        hashes: await hashCases(task, few, hooks),
        onStep() {},
      }),
    progressOf(options),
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
    hours: (preparationSeconds + steps * secondsPerStep * (validates ? 1.1 : 1)) / 3600,
    memoryBytes: 1024 * process.resourceUsage().maxRSS,
    availableMemoryBytes: availableMemoryBytes(),
    diskBytes: Math.round(scale * cachedBytes) + 2 * checkpointBytes,
  };
}
