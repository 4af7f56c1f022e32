import * as tf from '@tensorflow/tfjs-core';
import { cohenKappa, countConfusion, dice } from '@tomokit/metrics-kappa';
import { type ModelFile, withTrainingScans } from '@tomokit/model-file';
import { inheritedCard } from '@tomokit/model-file/internal';
import { type CheckpointStore, diceCrossEntropy, train, watchForStall } from '@tomokit/training';
import { checkCount, checkDuration, updatesFor } from '@tomokit/training/internal';
import { absentOrganLoss } from './absent-loss.js';
import { softDiceLoss } from './dice-loss.js';
import { distillationLoss } from './distil.js';
import {
  type OrganStartOptions,
  optionsFor,
  teachableCases,
  organRecipeFor,
  startingWeights,
} from './fine-tune.js';
import { withUsualConfidence } from './implicit/confidence.js';
import { bestClass } from './labelling.js';
import { type Pass, createLearner } from './learner.js';
import { type MemoryOptions, checkMemoryToLearn } from './memory.js';
import { assembleModel, presetName } from './model.js';
import type { PreparedCase, Sample } from './prepare-case.js';
import {
  type OrganCohortOptions,
  type OrganCase,
  caseAt,
  epochOf,
  prepareCohort,
  sampleAt,
} from './prepare-cohort.js';
import { type OrganPreset, isImplicit } from './presets.js';
import { widenedBy } from './trained-on.js';

/** What `onStep` gets after each update. */
export interface OrganStep {
  /** From 1. */
  readonly step: number;
  readonly steps: number;
  /** From 1. An epoch takes each case once. */
  readonly epoch: number;
  readonly loss: number;
  readonly rate: number;
  /** The mean of `organDice`; null if that is empty. */
  readonly dice: number | null;
  /** On the step's own queries, before its update, for the organs among them. It is no validation score. */
  readonly organDice: Record<string, number>;
  /** Cohen's kappa over all classes, on the same queries; null if both sides hold one class only. */
  readonly kappa: number | null;
}

/** The options of `trainOrganModel`. */
export interface OrganTrainOptions extends OrganStartOptions, OrganCohortOptions, MemoryOptions {
  /** Give at most one of these two. By default the preset sets the length from the number of cases. */
  readonly steps?: number;
  readonly epochs?: number;
  readonly onStep?: (report: OrganStep) => void | Promise<void>;
  /** The run goes on from this store's checkpoint, and saves to it. Give the same cases and options again. */
  readonly checkpoints?: CheckpointStore;
}

interface Batch {
  readonly name: string;
  readonly sample: Sample;
  readonly pass: Pass;
  readonly partial: Pick<PreparedCase, 'ignore' | 'unlabelled'>;
  /** The logits of the model being fine-tuned, for the training loop to free. */
  readonly earlier?: tf.Tensor2D;
}

/** How many steps training with these options takes on this many cases. */
export function countOrganSteps(cases: number, options: OrganTrainOptions = {}): number {
  checkCount(cases ?? NaN, 'the number of cases');
  checkDuration(options);
  const { steps, epochs } = options;
  const { stepsForOneScan, cohortExponent } = organRecipeFor(options).training;
  return steps ?? (epochs ? epochs * cases : Math.ceil(stepsForOneScan * cases ** cohortExponent));
}

/** The loss on absent organs grows with the share of the run that is `done`: early on, it slows the learning of the rest. */
function lossFor(preset: OrganPreset, done: number): typeof softDiceLoss {
  const overlapLoss = preset.training.loss === 'dice' ? softDiceLoss : diceCrossEntropy;
  const weight = isImplicit(preset) && done ** 2 * (preset.training.absence?.lossWeight ?? 0);
  if (!weight) return overlapLoss;
  return (...given) => tf.add(overlapLoss(...given), tf.mul(absentOrganLoss(...given), weight));
}

function scoreQueries(
  logits: Float32Array,
  { sample: { labels }, partial: { ignore, unlabelled } }: Batch,
  names: readonly string[],
): Pick<OrganStep, 'dice' | 'organDice' | 'kappa'> {
  const classes = names.length;
  const [truth, predicted] = [new Uint8Array(labels.length), new Uint8Array(labels.length)];
  let counted = 0;
  for (let n = 0; n < labels.length; n++) {
    if (labels[n] === ignore) continue;
    const label = bestClass(logits, n * classes, classes);
    truth[counted] = labels[n];
    predicted[counted++] = unlabelled.includes(label) ? 0 : label;
  }
  const confusion = countConfusion(truth.subarray(0, counted), predicted.subarray(0, counted), { classes });
  const scores = names
    .map((name, label) => [name, dice(confusion, label)] as const)
    .filter((_, label) => label > 0 && truth.includes(label));
  const total = scores.reduce((sum, [, score]) => sum + score, 0);
  const kappa = cohenKappa(confusion);
  return {
    dice: scores.length > 0 ? total / scores.length : null,
    organDice: Object.fromEntries(scores),
    kappa: Number.isNaN(kappa) ? null : kappa,
  };
}

/**
 * Trains a model on the active backend, from scratch or `from` another. Every case is checked and reduced to some
 * megabytes before the first step. A step's sample depends only on the seed, the cases and the step's number.
 * The card lists each scan's hash.
 */
export async function trainOrganModel(
  cases: readonly OrganCase[],
  given: OrganTrainOptions = {},
): Promise<ModelFile> {
  const options = optionsFor(cases, given);
  const { seed = 0, from, checkpoints, signal, onProgress, onStep, onFinding } = options;
  const preset = organRecipeFor(options);
  const steps = countOrganSteps(cases.length, options);
  const weights = startingWeights(preset, options);
  checkMemoryToLearn(preset, options);
  const cohort = await prepareCohort(await teachableCases(cases, preset, options), preset, options);

  const { network, passOver, predict } = createLearner(preset, weights);
  const inherits = cohort.prepared.some(({ inherited }) => inherited?.length);
  const teacher = inherits ? createLearner(preset, weights) : undefined;
  const variables = Object.values(network.variables);
  const { optimiser, rate } = updatesFor(variables, preset.training, steps);
  const stall = onFinding && watchForStall(onFinding);
  try {
    await train<Batch>({
      variables,
      optimiser,
      steps,
      checkpoints,
      signal,
      onProgress,
      rate,
      prepare(step) {
        const index = caseAt(step, cases.length, seed);
        const prepared = cohort.prepared[index];
        const sample = sampleAt(step, prepared, seed);
        const { ignore, unlabelled, inherited = [] } = prepared;
        const earlier = inherited.length > 0 ? teacher?.predict(sample) : undefined;
        const lossOf = lossFor(preset, step / steps);
        const pass = passOver(sample, (logits) => {
          const drawn = lossOf(logits, sample.labels, { ignore, unlabelled: [...unlabelled, ...inherited] });
          return earlier ? tf.add(drawn, distillationLoss(logits, earlier, sample.labels, inherited)) : drawn;
        });
        return { name: cases[index].name, sample, partial: { ignore, unlabelled }, pass, earlier };
      },
      // A batch in parts gets its gradient as it is prepared, so it must wait for the update before it.
      prepareAhead: !('batchSize' in preset.training),
      describeBatch: ({ name }) => `case ${name}`,
      loss: ({ pass }) => pass.run(),
      onStep({ step, loss, rate, batch, outputs }) {
        if (!onStep && !stall) return undefined;
        const scores = scoreQueries(outputs.logits, batch, preset.labels);
        stall?.add(scores.dice);
        return onStep?.({ step, steps, epoch: epochOf(step, cases.length), loss, rate, ...scores });
      },
    });
    stall?.end();
    const trainedOn = widenedBy(cohort.trainedOn, from && preset.preprocessing.trainedOn);
    const card = {
      ...inheritedCard(from),
      origin: from ? 'fine-tuned' : 'trained',
      preset: presetName(from && !options.preset ? { preset } : options),
      seed,
      cases: cases.length,
      steps,
      training: preset.training,
    };
    const trained = await withUsualConfidence(preset, async (patch) => {
      signal?.throwIfAborted();
      const sample = sampleAt(patch, cohort.prepared[caseAt(patch, cases.length, seed)], seed);
      const logits = predict(sample);
      return {
        labels: sample.labels,
        logits: await logits.data<'float32'>().finally(() => logits.dispose()),
      };
    });
    const model = assembleModel(trained, await network.readWeights(), card, trainedOn);
    return withTrainingScans(model, cohort.hashes, from);
  } finally {
    optimiser.dispose();
    network.dispose();
    teacher?.network.dispose();
  }
}
