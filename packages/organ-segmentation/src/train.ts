// Convenience wrappers round `fit` that take a preset's name.
import type { ModelFile } from '@tomokit/model-file';
import type { SegmentationScores } from '@tomokit/segmentation';
import { type CohortOptions, type FitOptions, type FitStep, countSteps, fit } from '@tomokit/training';
import { checkCount, checkTraining, prepareCase, startTraining } from '@tomokit/training/internal';
import { TomokitError, reportProgress } from '@tomokit/volume';
import type { PatchSample } from './baselines/samples.js';
import { type OrganTypes, caseAt, sampleAt } from './learner.js';
import type { OrganCase, PreparedCase } from './prepare-case.js';
import { type OrganStartOptions, configFor, methodFor, organRecipeFor } from './presets.js';
import type { PointSample } from './sconet/samples.js';

/** How the cases are prepared, for training and its preview alike. */
export type OrganCohortOptions = CohortOptions;
/** What `onStep` gets after each update. An epoch takes each case once. */
export interface OrganStep extends FitStep, SegmentationScores {}

/** The options of `trainOrganModel`. By default the preset sets the length from the number of cases. */
export interface OrganTrainOptions
  extends
    OrganStartOptions,
    Omit<FitOptions<OrganTypes>, 'config' | 'presetName' | 'from' | 'seed' | 'onStep'> {
  readonly onStep?: (report: OrganStep) => void | Promise<void>;
}

/** Checks the call, and takes `labels` from the cases if they name their values. */
function configOf(
  cases: readonly OrganCase[],
  options: OrganStartOptions & { validation?: readonly OrganCase[] },
) {
  checkTraining(cases, options);
  const labels = options.labels ?? cases.find(({ names }) => names)?.names;
  const other = [...cases, ...(options.validation ?? [])].find(
    ({ names }) => names && String(names.slice(1)) !== String(labels?.slice(1)),
  );
  if (!other) return configFor({ ...options, labels });
  throw new TomokitError(
    'bad-argument',
    `the values of ${other.name} are ${String(other.names)}, not ${String(labels)}: all cases must number the organs alike`,
  );
}

/** How many steps training with these options takes on this many cases. */
export function countOrganSteps(cases: number, options: OrganTrainOptions = {}): number {
  checkCount(cases ?? NaN, 'the number of cases');
  return countSteps(organRecipeFor(options).training, { cases, stepsPerEpoch: cases }, options);
}

/**
 * Trains a model on the active backend, from scratch or `from` another. Every case is checked and reduced to some
 * megabytes before the first step. A step's sample depends only on the seed, the cases and the step's number.
 * The card lists each scan's hash.
 */
export async function trainOrganModel(
  cases: readonly OrganCase[],
  options: OrganTrainOptions = {},
): Promise<ModelFile> {
  const config = configOf(cases, options);
  const { from, preset = from ? config : 'default', onStep } = options;
  return fit(methodFor(config), cases, {
    ...options,
    config,
    presetName: typeof preset === 'string' ? preset : undefined,
    onStep: onStep && ((report) => onStep(report)),
  });
}

/** The options of `previewOrganSamples`. */
export interface OrganPreviewOptions extends OrganStartOptions, CohortOptions {
  /** How many samples to give, one a step. Default: all of `steps`, or else 8. */
  readonly count?: number;
  /** The length of the training. */
  readonly steps?: number;
}

/** One step's input and ground truth: `points` for SCONet, `patches` for the other networks. */
export type OrganSample = (PointSample | PatchSample) & {
  /** From 1. */
  readonly step: number;
  readonly caseName: string;
  /** The name of each label value. A value past them is the ignore label. */
  readonly names: readonly string[];
};

/** The first samples that `trainOrganModel` would draw, as plain data. Only their cases are prepared. */
export async function previewOrganSamples(
  given: readonly OrganCase[],
  options: OrganPreviewOptions = {},
): Promise<OrganSample[]> {
  const asked = configOf(given, options);
  const { seed = 0, steps, count = steps ?? 8 } = options;
  checkCount(count, 'count');
  const method = methodFor(asked);
  const { config, cases } = await startTraining(method, given, {
    ...options,
    config: asked,
    memoryLimitBytes: Infinity,
  });
  const prepared: PreparedCase[] = [];
  const samples: OrganSample[] = [];
  for (let step = 1; step <= count; step++) {
    await reportProgress(options, { stage: 'drawing samples', done: step - 1, total: count });
    const index = caseAt(step, cases.length, seed);
    prepared[index] ??= await prepareCase(method, [index, cases[index]], { ...options, config });
    const sample = sampleAt(step, prepared[index], seed) as PointSample | PatchSample;
    samples.push({ ...sample, step, caseName: cases[index].name, names: config.labels });
  }
  await reportProgress(options, { stage: 'drawing samples', done: count, total: count });
  return samples;
}
