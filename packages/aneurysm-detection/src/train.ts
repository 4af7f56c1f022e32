import * as tf from '@tensorflow/tfjs-core';
import { cohenKappa, countConfusion, dice } from '@tomokit/metrics-kappa';
import type { ModelFile } from '@tomokit/model-file';
import { foldedShare } from '@tomokit/spline-deform';
import {
  type ArrayCache,
  type StepReport,
  constantRate,
  createAdamW,
  train,
  warmupCosineRate,
} from '@tomokit/training';
import { loadUNet } from '@tomokit/unet3d';
import {
  type Finding,
  type TaskOptions,
  TomokitError,
  aboutFile,
  createRandom,
  reportProgress,
} from '@tomokit/volume';
import { type Batch, Batches } from './batches.js';
import { weightedLoss } from './loss.js';
import { type InitOptions, initAneurysmModel } from './model.js';
import { type AnnotatedScan, type PreparedCase, prepareCase } from './prepare-case.js';
import { resolveRecipe } from './presets.js';
import type { AneurysmRecipe } from './recipe.js';
import { joinKinds } from './scan-kind.js';
import { shapeChannels } from './shape-channels.js';
import { streams } from './streams.js';
import { type TrainingPatch, describePatches } from './training-patches.js';

export interface AneurysmCase {
  /** Used in errors and findings; it is not stored in the model. */
  readonly name: string;
  /** Called once. The scan is then let go, and a compact copy put in the cache. */
  load(): AnnotatedScan | Promise<AnnotatedScan>;
}

/** The scores are those of the step's batch at probability 0.5; NaN when neither side has foreground. */
export interface AneurysmStep {
  /** From 1, as is `epoch`. */
  readonly step: number;
  readonly epoch: number;
  readonly loss: number;
  readonly rate: number;
  readonly kappa: number;
  readonly dice: number;
  /** The share of voxels labelled as aneurysm. */
  readonly foregroundShare: number;
  /** The share predicted so. If it stays 0, the network has learnt only background. */
  readonly predictedShare: number;
  /** Patches drawn on an aneurysm that the shift moved out of sight. */
  readonly lostPositives: number;
  /** How much of the batch's first deformed patch the spline turned inside out; NaN if it has none. */
  readonly foldedShare: number;
}

export interface TrainAneurysmOptions extends InitOptions, TaskOptions {
  /** Either of these replaces the recipe's duration. */
  readonly steps?: number;
  readonly epochs?: number;
  /** Holds the prepared scans. Default: memory. `openDiskCache` of `@tomokit/training/node` gives one on disk. */
  readonly cache?: ArrayCache;
  /** `patches` gives the step's batch as the network saw it. It costs nothing unless you call it. */
  readonly onStep?: (report: AneurysmStep, patches: () => TrainingPatch[]) => void | Promise<void>;
  /** Warnings about a case. Their message starts with its name. */
  readonly onFinding?: (finding: Finding) => void;
}

/** Keras's default, which the paper used. */
const adamEpsilon = 1e-7;

function recipeFor({ preset = 'default', steps, epochs }: TrainAneurysmOptions): AneurysmRecipe {
  const recipe = resolveRecipe(preset);
  const duration = steps ?? epochs;
  if (duration === undefined) return recipe;
  if (steps !== undefined && epochs !== undefined) {
    throw new TomokitError('bad-argument', 'give steps or epochs, not both');
  }
  const durationUnit = steps === undefined ? 'epochs' : 'steps';
  if (!Number.isInteger(duration) || duration < 1) {
    throw new TomokitError(
      'bad-argument',
      `${durationUnit} must be a whole number from 1 up, not ${duration}`,
    );
  }
  return { ...recipe, training: { ...recipe.training, duration, durationUnit } };
}

async function prepareCohort(
  cases: readonly AneurysmCase[],
  recipe: AneurysmRecipe,
  options: TrainAneurysmOptions,
): Promise<PreparedCase[]> {
  const { seed = 0, signal, cache, onFinding } = options;
  const prepared: PreparedCase[] = [];
  for (const [index, source] of cases.entries()) {
    await reportProgress(options, { stage: 'preparing cases', done: index, total: cases.length });
    const random = createRandom(seed, streams.centres, index);
    const ready = await aboutFile(source.name, async () =>
      prepareCase(await source.load(), recipe, { random, signal, cache }),
    );
    for (const finding of ready.findings)
      onFinding?.({ ...finding, message: `${source.name}: ${finding.message}` });
    prepared.push(ready);
  }
  if (!prepared.some(({ aneurysms }) => aneurysms.length > 0)) {
    throw new TomokitError('bad-input', 'no training case has an aneurysm, so there is nothing to learn');
  }
  await reportProgress(options, { stage: 'preparing cases', done: cases.length, total: cases.length });
  return prepared;
}

function describeStep({ step, loss, rate, batch, outputs }: StepReport<Batch>): AneurysmStep {
  const confusion = countConfusion(batch.labels, outputs.probabilities, { threshold: 0.5 });
  const [, falsePositives, falseNegatives, truePositives] = confusion.counts;
  const deformed = batch.samples.find(({ warp }) => warp.displacementsMm);
  return {
    step,
    epoch: batch.epoch,
    loss,
    rate,
    kappa: cohenKappa(confusion),
    dice: dice(confusion),
    foregroundShare: (truePositives + falseNegatives) / batch.labels.length,
    predictedShare: (truePositives + falsePositives) / batch.labels.length,
    lostPositives: batch.samples.filter(({ draw, label }) => draw.positive && !label.data.includes(1)).length,
    foldedShare: deformed ? foldedShare(deformed.patch, deformed.warp, { samplesPerSide: 5 }) : NaN,
  };
}

/** Trains on the active backend. Every case is loaded and checked before the first step. */
export async function trainAneurysmModel(
  cases: readonly AneurysmCase[],
  options: TrainAneurysmOptions = {},
): Promise<ModelFile> {
  const { seed = 0, signal, onProgress, onStep } = options;
  const recipe = recipeFor(options);
  const { duration, durationUnit, rate, schedule, losses, weightDecay, normMomentum } = recipe.training;
  const initial = initAneurysmModel(options);
  const prepared = await prepareCohort(cases, recipe, options);
  const batches = new Batches(prepared, recipe, seed);
  const steps = durationUnit === 'steps' ? duration : duration * batches.stepsPerEpoch;

  const network = loadUNet(initial, { momentum: normMomentum });
  const optimiser = createAdamW(network.trainable, { weightDecay, epsilon: adamEpsilon });
  try {
    await train({
      variables: network.trainable,
      optimiser,
      steps,
      rate: schedule === 'cosine' ? warmupCosineRate({ rate, steps }) : constantRate(rate),
      prepare: (step) => batches.read(step),
      loss({ images, labels, logitOffsets, shape }) {
        const input = shapeChannels(tf.tensor(images.values, images.shape), recipe.processing);
        const logits = tf.add(network.forward(input), tf.tensor(logitOffsets, [...shape, 1]));
        const loss = weightedLoss(logits, tf.tensor(labels, [...shape, 1]), losses);
        return { loss, outputs: { probabilities: tf.sigmoid(logits) } };
      },
      onStep(report) {
        batches.noteMistakes(report.batch, report.outputs.probabilities);
        return onStep?.(describeStep(report), () => describePatches(report.batch, cases));
      },
      signal,
      onProgress,
    });
    const card = {
      ...initial.metadata.card,
      trainedSteps: steps,
      cases: prepared.length,
      aneurysms: prepared.reduce((sum, { aneurysms }) => sum + aneurysms.length, 0),
      trainedOn: prepared.map(({ kind }) => kind).reduce(joinKinds),
      recipe,
    };
    return { metadata: { ...initial.metadata, card }, weights: await network.readWeights() };
  } finally {
    optimiser.dispose();
    network.dispose();
  }
}
