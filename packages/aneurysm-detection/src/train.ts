import * as tf from '@tensorflow/tfjs-core';
import { cohenKappa, countConfusion, dice } from '@tomokit/metrics-kappa';
import { type ModelFile, withTrainingScans } from '@tomokit/model-file';
import { inheritedCard } from '@tomokit/model-file/internal';
import { foldedShare } from '@tomokit/spline-deform';
import { type CheckpointStore, type StepReport, train, watchForStall } from '@tomokit/training';
import { updatesFor } from '@tomokit/training/internal';
import { loadUNet } from '@tomokit/unet3d';
import { warning } from '@tomokit/volume/internal';
import { type Batch, Batches } from './batches.js';
import { weightedLoss } from './loss.js';
import { readSettings } from './model.js';
import { networkInput, voxelLogits } from './network-pass.js';
import { type AneurysmCase, type AneurysmCohortOptions, prepareCohort } from './prepare-cohort.js';
import { joinKinds, kindOfCohort } from './scan-kind.js';
import { type AneurysmStartOptions, aneurysmRecipeFor, startingModel } from './start.js';
import { type TrainingPatch, describePatches } from './training-patches.js';

/** The scores are those of the step's batch at probability 0.5; NaN when neither side has foreground. */
export interface AneurysmStep {
  /** From 1, as is `epoch`. */
  readonly step: number;
  readonly steps: number;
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

/** The options of `trainAneurysmModel`. */
export interface AneurysmTrainOptions extends AneurysmStartOptions, AneurysmCohortOptions {
  /** Saves the run as it goes, and resumes it. Resume with the same cases, in the same order, and the same options. */
  readonly checkpoints?: CheckpointStore;
  /** `patches` gives the step's batch as the network saw it. It costs nothing unless you call it. */
  readonly onStep?: (report: AneurysmStep, patches: () => TrainingPatch[]) => void | Promise<void>;
}

function describeStep({ step, loss, rate, batch, outputs }: StepReport<Batch>, steps: number): AneurysmStep {
  const confusion = countConfusion(batch.labels, outputs.probabilities, { threshold: 0.5 });
  const [, falsePositives, falseNegatives, truePositives] = confusion.counts;
  const deformed = batch.samples.find(({ warp }) => warp.displacementsMm);
  return {
    step,
    steps,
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

/** Trains on the active backend. Every case is loaded and checked before the first step, and the card lists its scan's hash. */
export async function trainAneurysmModel(
  cases: readonly AneurysmCase[],
  options: AneurysmTrainOptions = {},
): Promise<ModelFile> {
  const recipe = aneurysmRecipeFor(options);
  const { seed = 0, from, checkpoints, signal, onProgress, onStep, onFinding } = options;
  const { duration, durationUnit, normMomentum } = recipe.training;
  const initial = startingModel(recipe, options);
  if (from?.metadata.members)
    onFinding?.(warning('first-member', 'the model is an ensemble: only its first member is fine-tuned'));
  const hashes: string[] = [];
  const prepared = await prepareCohort(cases, recipe, options, (hash) => hashes.push(hash));
  const batches = new Batches(prepared, recipe, seed);
  const steps = durationUnit === 'steps' ? duration : duration * batches.stepsPerEpoch;

  const network = loadUNet(initial, { momentum: normMomentum });
  const { optimiser, rate } = updatesFor(network.trainable, recipe.training, steps);
  const stall = onFinding && watchForStall(onFinding);
  try {
    await train({
      variables: network.trainable,
      statistics: Object.values(network.variables).filter(
        (variable) => !network.trainable.includes(variable),
      ),
      optimiser,
      extra: batches.hardNegatives,
      checkpoints,
      steps,
      rate,
      prepare: (step) => batches.read(step),
      prepareAhead: recipe.sampling.hardNegativeShare === 0,
      loss({ images, labels, logitOffsets, shape }) {
        const output = network.forward(
          networkInput(tf.tensor(images.values, images.shape), recipe.processing),
        );
        const logits = tf.add(
          voxelLogits(output, recipe.processing, { side: shape[1] }),
          tf.tensor(logitOffsets, [...shape, 1]),
        );
        const loss = weightedLoss(logits, tf.tensor(labels, [...shape, 1]), recipe.training);
        return { loss, outputs: { probabilities: tf.sigmoid(logits) } };
      },
      describeBatch: ({ samples }) =>
        `patches of ${[...new Set(samples.map(({ draw }) => cases[draw.caseIndex].name))].join(', ')}`,
      onStep(report) {
        batches.noteMistakes(report.batch, report.outputs.probabilities);
        if (!onStep && !stall) return undefined;
        const described = describeStep(report, steps);
        stall?.add(described.dice);
        return onStep?.(described, () => describePatches(report.batch, cases));
      },
      signal,
      onProgress,
    });
    stall?.end();
    const earlier = from && readSettings(from);
    const kinds = [
      kindOfCohort(prepared.map(({ traits }) => traits)),
      ...(earlier?.untrained === false ? [earlier.trainedOn] : []),
    ];
    const card = {
      ...initial.metadata.card,
      ...inheritedCard(from),
      trainedSteps: steps,
      cases: prepared.length,
      aneurysms: prepared.reduce((sum, { aneurysms }) => sum + aneurysms.length, 0),
      trainedOn: kinds.reduce(joinKinds),
      recipe,
    };
    const weights = await network.readWeights();
    return withTrainingScans({ metadata: { ...initial.metadata, card }, weights }, hashes, from);
  } finally {
    optimiser.dispose();
    network.dispose();
  }
}
