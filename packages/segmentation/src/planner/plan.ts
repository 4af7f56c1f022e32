import type { ModelFile } from '@tomokit/model-file';
import { parseSettings } from '@tomokit/model-file/internal';
import { networkCost } from '@tomokit/networks';
import { checkChoice } from '@tomokit/ops3d/internal';
import {
  type LengthOptions,
  type MemoryOptions,
  type TrainingCase,
  countSteps,
  fit,
  measureTraining,
} from '@tomokit/training';
import { type TaskOptions, TomokitError } from '@tomokit/volume';
import { availableMemoryBytes, checkList, checkOptions, clamp } from '@tomokit/volume/internal';
import { type LabelledScan, labelsSchema } from '../labelled-scan.js';
import type { SlidingWindowConfig } from '../sliding-window/config.js';
import { slidingWindowMethod as method } from '../sliding-window/method.js';
import { batchShape, settingsFor, settingsOf } from '../sliding-window/model.js';
import { type Size, defaultPlan, sizes, usualSizes } from './default-plan.js';
import { type CohortNames, type Fingerprint, fingerprintCohort } from './fingerprint.js';
import { nnUnetPlan } from './nnunet-plan.js';
import { type PlanChoices, mirroredAxes } from './plan-parts.js';

/** The options of `planSegmentation`. If `fit` will get `steps` or `epochs`, give them here too: the augmentation suits the length. */
export interface PlanOptions extends CohortNames, LengthOptions, TaskOptions, MemoryOptions {
  /** Nested regions, such as a kidney with its tumour: for a label's name, all the values in its region. */
  readonly regions?: Readonly<Record<string, readonly number[]>>;
  /** Default `default`. `nnunet` is nnU-Net's own plan and recipe. */
  readonly preset?: 'default' | 'nnunet';
  /** Sizes the network and the run to this time, by timing a few steps on the active backend. */
  readonly minutes?: number;
  /** A sliding-window model to fine-tune, whose architecture and spacing are kept. Give it to `fit` too. */
  readonly from?: ModelFile;
  /** Called before any step is timed, with a plan of the default size, so that you can choose a backend. */
  readonly beforeTiming?: (config: SlidingWindowConfig) => Promise<unknown>;
  /** Edits the plan. The rest is replanned for your spacing and patch size, and timed with all your edits. */
  readonly change?: (config: SlidingWindowConfig) => SlidingWindowConfig | Promise<SlidingWindowConfig>;
}

/** What `planSegmentation` gives. */
export interface SegmentationPlan {
  /** For `fit` with `slidingWindowMethod`. */
  readonly config: SlidingWindowConfig;
  /** The config before `change` was applied. */
  readonly planned: SlidingWindowConfig;
  readonly fingerprint: Fingerprint;
}

type Candidate = Omit<SegmentationPlan, 'fingerprint'> & { readonly size: Size };

/** The fraction of the time budget for training steps. The rest is for validation. */
const trainingShare = 0.9;
/** Checking, hashing and preparing the cases take about this many times as long as measuring them. */
const preparingFactor = 3;

async function candidateOf(fingerprint: Fingerprint, size: Size, options: PlanOptions): Promise<Candidate> {
  const { labels, regions, preset, from, change = (config) => config } = options;
  const source = from && settingsOf(from);
  function plan(choices: PlanChoices): SlidingWindowConfig {
    const own = defaultPlan(fingerprint, choices, size, source);
    const theirs = preset === 'nnunet' ? nnUnetPlan(fingerprint, choices) : own;
    const { architecture, preprocessing } = source ? own : theirs;
    const training = source
      ? { ...theirs.training, augmentation: own.training.augmentation, batchSize: 2 }
      : theirs.training;
    // Through JSON, so that it equals its stored form.
    const config = { labels, architecture, preprocessing: { ...preprocessing, regions }, training };
    return JSON.parse(JSON.stringify(config)) as SlidingWindowConfig;
  }
  const first = plan({ labels });
  const { preprocessing: asked, training } = await change(first);
  const cases = fingerprint.sizes.length;
  const steps = countSteps(
    training,
    { cases, stepsPerEpoch: Math.ceil(cases / training.batchSize) },
    options,
  );
  const given = (key: 'spacingMm' | 'patchVoxels') =>
    asked[key].join() === first.preprocessing[key].join() ? undefined : asked[key];
  const own = plan({ labels, steps, spacingMm: given('spacingMm'), patchVoxels: given('patchVoxels') });
  // Test-time mirroring uses only the axes that training still mirrors after the user's changes.
  const trained = mirroredAxes(await change(own));
  const mirrorAxes = own.preprocessing.mirrorAxes?.filter((axis) => trained.includes(axis));
  const planned = { ...own, preprocessing: { ...own.preprocessing, mirrorAxes } };
  return { size, planned, config: await change(planned) };
}

const workOf = ({ config }: Candidate): number =>
  networkCost(settingsFor(config).description, { image: batchShape(config) }).multiplyAdds;

/** Reads a cohort once, and chooses the spacing, patch, normalisation, network and recipe for it. */
export async function planSegmentation(
  cases: readonly TrainingCase<LabelledScan>[],
  options: PlanOptions,
): Promise<SegmentationPlan> {
  checkList(cases, 'the cases');
  checkOptions(options, '{ labels, channels }');
  const { preset = 'default', minutes, from, signal, memoryLimitBytes = availableMemoryBytes() } = options;
  parseSettings(labelsSchema, options.labels, 'the list of labels');
  checkList(options.channels, "the channels' names");
  checkChoice('the preset', preset, ['default', 'nnunet']);
  if (minutes !== undefined && !(minutes > 0 && minutes < Infinity))
    throw new TomokitError('bad-argument', `minutes must be above 0, not ${minutes}`);
  const startMs = performance.now();
  const secondsSoFar = () => (performance.now() - startMs) / 1000;
  const fingerprint = await fingerprintCohort(cases, options);
  const preparingSeconds = preparingFactor * secondsSoFar();

  const candidates: Candidate[] = [];
  for (const size of sizes.slice(0, preset === 'nnunet' && !from ? 1 : minutes ? undefined : usualSizes)) {
    const candidate = await candidateOf(fingerprint, size, options);
    // Half is left for the runtime, the optimiser, validation and other programs.
    if (candidates.length === 0 || method.bytesToLearn!(candidate.config) < memoryLimitBytes / 2)
      candidates.push(candidate);
  }
  const result = ({ config, planned }: Candidate) => ({ config, planned, fingerprint });
  if (!minutes) return result(candidates.at(-1)!);

  await options.beforeTiming?.(candidates.slice(0, usualSizes).at(-1)!.config);

  // Time the steps on cases with foreground, since `fit` refuses a cohort that has none.
  const few = fingerprint.outlining.slice(0, 2).map((i) => cases[i]);
  async function stepsOf({ config }: Candidate, seconds: number): Promise<number> {
    const timed = { config, from, steps: 1e6, memoryLimitBytes, onStep() {} };
    const { secondsPerStep } = await measureTraining((hooks) => fit(method, few, { ...timed, ...hooks }), {
      signal,
      seconds,
    });
    const left = Math.max(60 * minutes! - secondsSoFar() - preparingSeconds, 30 * minutes!);
    return Math.ceil((trainingShare * left) / secondsPerStep);
  }
  // The first second's steps are half as slow again, while the engine compiles them.
  const seconds = clamp(2.5 * minutes, 1, 12);
  const work =
    candidates.length > 1 ? (await stepsOf(candidates[0], seconds / 3)) * workOf(candidates[0]) : 0;
  const chosen = candidates.findLast((one) => work >= one.size.leastSteps * workOf(one))!;
  const steps = await stepsOf(chosen, seconds);
  const { planned: long } = await candidateOf(fingerprint, chosen.size, { ...options, steps });
  const planned = { ...long, training: { ...long.training, duration: steps } };
  return { planned, config: (await options.change?.(planned)) ?? planned, fingerprint };
}
