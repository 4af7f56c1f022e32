// Convenience wrappers round `fit` that take a preset's name.
import type { ModelFile } from '@tomokit/model-file';
import { type CohortOptions, type FitOptions, type FitStep, type TrainingCase, fit } from '@tomokit/training';
import { checkCount, checkTraining, prepareCase } from '@tomokit/training/internal';
import { reportProgress } from '@tomokit/volume';
import { tracked } from '@tomokit/volume/internal';
import { type AneurysmScores, type AneurysmTypes, aneurysmMethod } from './method.js';
import type { AnnotatedScan } from './prepare-case.js';
import { type AneurysmStartOptions, aneurysmRecipeFor } from './start.js';
import { type TrainingPatch, describePatches } from './training-patches.js';

/** A scan to train on. `aneurysmCases` of `@tomokit/datasets/node` gives those of a data set. */
export type AneurysmCase = TrainingCase<AnnotatedScan>;
/** How the cases are prepared, for training and its preview alike. */
export type AneurysmCohortOptions = CohortOptions;
/** What `onStep` gets after each update. */
export interface AneurysmStep extends FitStep, AneurysmScores {}

/** The options of `trainAneurysmModel`. */
export interface AneurysmTrainOptions
  extends
    AneurysmStartOptions,
    CohortOptions,
    Pick<
      FitOptions<AneurysmTypes>,
      'checkpoints' | 'memoryLimitBytes' | 'validation' | 'onModels' | 'extend'
    > {
  /** `patches` gives the step's batch as the network saw it. It costs nothing unless you call it. */
  readonly onStep?: (report: AneurysmStep, patches: () => TrainingPatch[]) => void | Promise<void>;
}

/**
 * Trains an aneurysm model on the active backend. Every case is loaded and checked before the first step, and
 * the model's card lists each scan's hash.
 */
export async function trainAneurysmModel(
  cases: readonly AneurysmCase[],
  options: AneurysmTrainOptions = {},
): Promise<ModelFile> {
  const config = aneurysmRecipeFor(options);
  const { from, preset = from ? config : 'default', onStep } = options;
  return fit(aneurysmMethod, cases, {
    ...options,
    config,
    presetName: typeof preset === 'string' ? preset : undefined,
    onStep: onStep && ((report, batch) => onStep(report, () => describePatches(batch, cases))),
  });
}

/** The options of `previewAneurysmPatches`. */
export interface AneurysmPreviewOptions extends AneurysmStartOptions, CohortOptions {
  /** How many patches to give. Default 32. */
  readonly count?: number;
}

/** The first patches that training would draw, without hard negatives, which need a network. */
export async function previewAneurysmPatches(
  cases: readonly AneurysmCase[],
  options: AneurysmPreviewOptions = {},
): Promise<TrainingPatch[]> {
  const config = aneurysmRecipeFor(options);
  const { count = 32 } = options;
  checkCount(count, 'count');
  checkTraining(cases, options);
  const cohort = [];
  for await (const entry of tracked(cases, 'preparing cases', options))
    cohort.push(await prepareCase(aneurysmMethod, entry, { ...options, config }));
  const sampler = aneurysmMethod.sample(cohort, config, options);
  const patches: TrainingPatch[] = [];
  for (let step = 1; patches.length < count; step++) {
    await reportProgress(options, { stage: 'drawing patches', done: patches.length, total: count });
    patches.push(...describePatches(await sampler.draw(step), cases));
  }
  await reportProgress(options, { stage: 'drawing patches', done: count, total: count });
  return patches.slice(0, count);
}
