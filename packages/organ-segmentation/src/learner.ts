// A step takes one case, and an epoch each case once.
import * as tf from '@tensorflow/tfjs-core';
import type { ModelFile } from '@tomokit/model-file';
import type { Labeller, SegmentationScores } from '@tomokit/segmentation';
import { outlinedAnywhere, scoreLogits, withoutUnseen } from '@tomokit/segmentation/internal';
import {
  type CohortOptions,
  type Learner,
  type Run,
  type Sampler,
  diceCrossEntropy,
} from '@tomokit/training';
import { createRandom } from '@tomokit/volume';
import { shuffle, warning } from '@tomokit/volume/internal';
import { softDiceLoss } from './dice-loss.js';
import { distillationLoss } from './distil.js';
import { metadataOf, readSettings } from './model.js';
import type { BasePreset, BaseSample, OrganParts } from './parts.js';
import type { PreparedCase, TaughtScan } from './prepare-case.js';
import type { TrainedOn } from './settings.js';
import { describeCohort, widenedBy } from './trained-on.js';

interface Batch extends Pick<PreparedCase, 'ignore' | 'unlabelled' | 'inherited'> {
  readonly caseIndex: number;
  readonly sample: BaseSample;
}

/** The types of an organ Method. */
export interface OrganTypes<Preset extends BasePreset = BasePreset> {
  readonly config: Preset;
  readonly content: TaughtScan;
  readonly prepared: PreparedCase;
  readonly batch: Batch;
  readonly scores: SegmentationScores;
  readonly predictor: Labeller;
}

/** Independent random streams of one seed. */
const streams = { order: 2, sample: 3 };

/** The index of the case that a step takes. Steps count from 1. */
export function caseAt(step: number, cases: number, seed: number): number {
  const order = shuffle(createRandom(seed, streams.order, Math.ceil(step / cases)), [...Array(cases).keys()]);
  return order[(step - 1) % cases];
}

export const sampleAt = (step: number, { draw }: PreparedCase, seed: number): BaseSample =>
  draw(createRandom(seed, streams.sample, step));

export function createSampler(
  parts: OrganParts,
  prepared: readonly PreparedCase[],
  { labels: names }: BasePreset,
  { seed = 0, onFinding }: CohortOptions,
): Sampler<Batch> {
  const cohort = withoutUnseen(prepared, names, onFinding);
  const hidden = [...outlinedAnywhere(cohort)].filter((label) =>
    cohort.every(({ outlined, clamped }) => !outlined.includes(label) || clamped?.includes(label)),
  );
  const message = `most of ${hidden.map((label) => names[label]).join(', ')} lies beyond the intensities that the network sees: widen preprocessing.clamp`;
  if (hidden.length > 0) onFinding?.(warning('beyond-clamp', message));
  return {
    stepsPerEpoch: cohort.length,
    // `passInParts` computes gradients while a batch is prepared, so it needs the previous update done.
    prepareAhead: !parts.passInParts,
    draw(step) {
      const caseIndex = caseAt(step, cohort.length, seed);
      const { ignore, unlabelled, inherited } = cohort[caseIndex];
      return { caseIndex, sample: sampleAt(step, cohort[caseIndex], seed), ignore, unlabelled, inherited };
    },
    describe: ({ caseIndex }, caseNames) => `case ${caseNames[caseIndex]}`,
  };
}

/** Summarises the training scans. The organs' span comes only from cases that have every organ. */
function describeScans(cohort: readonly PreparedCase[]): TrainedOn {
  const { size } = outlinedAnywhere(cohort);
  return describeCohort(
    cohort.map(({ summary, outlined }) =>
      outlined.length === size ? summary : { ...summary, organSpanMm: null },
    ),
  );
}

export function createLearner(
  parts: OrganParts,
  start: ModelFile,
  run: Run<OrganTypes>,
): Learner<OrganTypes> {
  const { config: preset, cohort, sampler, steps, from, signal } = run;
  const load = () => parts.createNetwork(readSettings(parts, start).config, start.weights);
  const network = load();
  const teacher = cohort.some(({ inherited }) => inherited?.length) ? load() : undefined;
  const overlapLoss = preset.training.loss === 'dice' ? softDiceLoss : diceCrossEntropy;

  async function predict(step: number) {
    signal?.throwIfAborted();
    const { sample } = await sampler.draw(step);
    const logits = tf.tidy(() => parts.logitsOf(network, sample));
    return { labels: sample.labels, logits: await logits.data<'float32'>().finally(() => logits.dispose()) };
  }

  return {
    network,
    passOver({ sample, ignore, unlabelled, inherited = [] }, step) {
      const earlier = inherited.length > 0 ? tf.tidy(() => parts.logitsOf(teacher!, sample)) : undefined;
      const partial = { ignore, unlabelled: [...unlabelled, ...inherited] };
      const extraLoss = parts.extraLoss?.(preset, step / steps);
      function lossOf(logits: tf.Tensor2D): tf.Scalar {
        let loss = overlapLoss(logits, sample.labels, partial);
        if (extraLoss) loss = tf.add(loss, extraLoss(logits, sample.labels, partial));
        return earlier ? tf.add(loss, distillationLoss(logits, earlier, sample.labels, inherited)) : loss;
      }
      function loss() {
        const logits = parts.logitsOf(network, sample);
        return { loss: lossOf(logits), outputs: { logits } };
      }
      const inParts = parts.passInParts?.(network, sample, lossOf);
      return { loss, ...inParts, held: [earlier, ...(inParts?.held ?? [])] };
    },
    score: (batch, { logits }) => scoreLogits(logits, batch.sample.labels, preset.labels, batch),
    async describe() {
      const trainedOn = widenedBy(describeScans(cohort), from && preset.preprocessing.trainedOn);
      const preprocessing = {
        ...((await parts.calibrate?.(preset, predict)) ?? preset.preprocessing),
        trainedOn,
      };
      const card = { origin: from ? 'fine-tuned' : 'trained', steps, training: preset.training };
      return metadataOf(parts, { ...preset, preprocessing }, card);
    },
    dispose() {
      network.dispose();
      teacher?.dispose();
    },
  };
}
