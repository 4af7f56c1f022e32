import * as tf from '@tensorflow/tfjs-core';
import { cohenKappa, countConfusion, dice } from '@tomokit/metrics-kappa';
import { type ModelFile, modelMembers } from '@tomokit/model-file';
import { foldedShare } from '@tomokit/spline-deform';
import { type Learner, type Method, type Run, checkChannels } from '@tomokit/training';
import { loadUNet } from '@tomokit/unet3d';
import { TomokitError } from '@tomokit/volume';
import { type Batch, Batches } from './batches.js';
import { type Detector, createDetector } from './detector.js';
import { weightedLoss } from './loss.js';
import { channelNames, initAneurysmModel, joinAneurysmModels, readSettings } from './model.js';
import { networkInput, voxelLogits } from './network-pass.js';
import { aneurysmModelToOnnx } from './onnx.js';
import { type AnnotatedScan, type PreparedCase, prepareCase } from './prepare-case.js';
import { aneurysmPresets } from './presets.js';
import { type AneurysmRecipe, aneurysmRecipeSchema } from './recipe.js';
import { joinKinds, kindOfCohort } from './scan-kind.js';
import { aneurysmRecipeFor } from './start.js';
import { costOf, scoreDetector, validationWork } from './validator.js';

/** A training batch's scores at threshold 0.5. `kappa` and `dice` are NaN if there is no foreground. */
export interface AneurysmScores {
  readonly kappa: number;
  readonly dice: number;
  /** The share of voxels labelled as aneurysm. */
  readonly foregroundShare: number;
  /** The share of voxels predicted as aneurysm. If it stays 0, the network has learnt only background. */
  readonly predictedShare: number;
  /** The number of positive patches whose aneurysm the augmentation moved out of the patch. */
  readonly lostPositives: number;
  /** The share of the batch's first deformed patch that the spline folded; NaN if none was deformed. */
  readonly foldedShare: number;
}

/** The types of `aneurysmMethod`. */
export interface AneurysmTypes {
  readonly config: AneurysmRecipe;
  readonly content: AnnotatedScan;
  readonly prepared: PreparedCase;
  readonly batch: Batch;
  readonly scores: AneurysmScores;
  readonly predictor: Detector;
}

function score({ labels, samples }: Batch, { probabilities }: Record<string, Float32Array>): AneurysmScores {
  const confusion = countConfusion(labels, probabilities, { threshold: 0.5 });
  const [, falsePositives, falseNegatives, truePositives] = confusion.counts;
  const deformed = samples.find(({ warp }) => warp.displacementsMm);
  return {
    kappa: cohenKappa(confusion),
    dice: dice(confusion),
    foregroundShare: (truePositives + falseNegatives) / labels.length,
    predictedShare: (truePositives + falsePositives) / labels.length,
    lostPositives: samples.filter(({ draw, label }) => draw.positive && !label.data.includes(1)).length,
    foldedShare: deformed ? foldedShare(deformed.patch, deformed.warp, { samplesPerSide: 5 }) : NaN,
  };
}

function learn(
  start: ModelFile,
  { config, cohort, steps, from }: Run<AneurysmTypes>,
): Learner<AneurysmTypes> {
  const { processing, training } = config;
  const network = loadUNet(start, { momentum: training.normMomentum });
  return {
    network,
    passOver: ({ images, labels, logitOffsets, shape }) => ({
      loss() {
        const output = network.forward(networkInput(tf.tensor(images.values, images.shape), processing));
        const offsets = tf.tensor(logitOffsets, [...shape, 1]);
        const logits = tf.add(voxelLogits(output, processing, { side: shape[1] }), offsets);
        const loss = weightedLoss(logits, tf.tensor(labels, [...shape, 1]), training);
        return { loss, outputs: { probabilities: tf.sigmoid(logits) } };
      },
    }),
    score,
    describe() {
      const earlier = from && readSettings(from);
      const own = kindOfCohort(cohort.map(({ traits }) => traits));
      const card = {
        ...start.metadata.card,
        trainedSteps: steps,
        aneurysms: cohort.reduce((sum, { aneurysms }) => sum + aneurysms.length, 0),
        trainedOn: earlier?.untrained === false ? joinKinds(own, earlier.trainedOn) : own,
        recipe: config,
      };
      return { ...start.metadata, card };
    },
    dispose: () => network.dispose(),
  };
}

/** The U-Net of Assis et al., on patches of a skull-stripped angiogram. */
export const aneurysmMethod: Method<AneurysmTypes> = {
  name: 'aneurysm-unet',
  owns: ({ task }) => task === 'aneurysm',
  channels: () => channelNames,
  open: createDetector,
  toOnnx: aneurysmModelToOnnx,
  schema: aneurysmRecipeSchema,
  presets: aneurysmPresets,
  init: (preset, seed) => initAneurysmModel({ preset, seed }),
  fineTune: (from, preset) => ({
    config: aneurysmRecipeFor({ from, preset }),
    weights: modelMembers(from)[0].weights,
  }),
  bytesToLearn: (recipe) => costOf(recipe, recipe.training.batchSize, recipe.sampling.patchVoxels).trainBytes,
  prepare: (content, ...rest) =>
    prepareCase({ ...content, scan: checkChannels(content.scan, channelNames)[0] }, ...rest),
  sample(cohort, recipe, { seed = 0 }) {
    if (cohort.some(({ aneurysms }) => aneurysms.length > 0)) return new Batches(cohort, recipe, seed);
    throw new TomokitError('bad-input', 'no training case has an aneurysm, so there is nothing to learn');
  },
  learn,
  validator: { work: validationWork, score: scoreDetector },
  join: joinAneurysmModels,
};
