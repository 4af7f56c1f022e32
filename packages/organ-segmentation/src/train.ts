import { countConfusion, dice } from '@tomokit/metrics-kappa';
import type { ModelFile } from '@tomokit/model-file';
import { Sconet } from '@tomokit/sconet';
import { constantRate, createAdamW, diceCrossEntropy, train, warmupCosineRate } from '@tomokit/training';
import { TomokitError, createRandom, shuffle } from '@tomokit/volume';
import { bestClass } from './labelling.js';
import { type InitOptions, assembleModel, initOrganModel, networkConfig, presetName } from './model.js';
import type { PreparedCase } from './prepare-case.js';
import { type CohortOptions, type OrganCase, prepareCohort, streams } from './prepare-cohort.js';
import { resolvePreset } from './presets.js';
import { type Sample, drawSample } from './sample.js';
import type { OrganPreset } from './settings.js';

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
}

export interface OrganTrainOptions extends InitOptions, CohortOptions {
  /** Give at most one of these two. By default the preset sets the length from the number of cases. */
  readonly steps?: number;
  readonly epochs?: number;
  readonly onStep?: (report: OrganStep) => void | Promise<void>;
}

interface Batch extends Sample {
  readonly partial: Pick<PreparedCase, 'ignore' | 'unlabelled'>;
}

function countSteps(cases: number, { training }: OrganPreset, { steps, epochs }: OrganTrainOptions): number {
  if (cases === 0) throw new TomokitError('bad-argument', 'training needs at least one case');
  if (steps !== undefined && epochs !== undefined) {
    throw new TomokitError('bad-argument', 'give steps or epochs, not both');
  }
  const given = steps ?? epochs;
  if (given === undefined) return Math.ceil(training.stepsForOneScan * cases ** training.cohortExponent);
  if (!Number.isInteger(given) || given < 1) {
    throw new TomokitError('bad-argument', `steps and epochs are whole numbers from 1, not ${given}`);
  }
  return steps ?? given * cases;
}

function scoreQueries(
  logits: Float32Array,
  { labels, partial: { ignore, unlabelled } }: Batch,
  names: readonly string[],
): Pick<OrganStep, 'dice' | 'organDice'> {
  const classes = names.length;
  const [truth, predicted] = [new Uint8Array(labels.length), new Uint8Array(labels.length)];
  // What is ignored stays background on both sides, which no organ's Dice counts.
  for (let n = 0; n < labels.length; n++) {
    if (labels[n] === ignore) continue;
    const label = bestClass(logits, n * classes, classes);
    truth[n] = labels[n];
    predicted[n] = unlabelled.includes(label) ? 0 : label;
  }
  const confusion = countConfusion(truth, predicted, { classes });
  const scores = names
    .map((name, label) => [name, dice(confusion, label)] as const)
    .filter((_, label) => label > 0 && truth.includes(label));
  const total = scores.reduce((sum, [, score]) => sum + score, 0);
  return { dice: scores.length > 0 ? total / scores.length : null, organDice: Object.fromEntries(scores) };
}

/**
 * Trains a model from scratch on the active backend. Every case is checked and reduced to a few megabytes
 * before the first step. A step's sample depends only on the seed, the cases and the step's number.
 */
export async function trainOrganModel(
  cases: readonly OrganCase[],
  options: OrganTrainOptions = {},
): Promise<ModelFile> {
  const { seed = 0, signal, onProgress, onStep } = options;
  const preset = resolvePreset(options);
  const config = networkConfig(preset);
  const steps = countSteps(cases.length, preset, options);
  const { prepared, trainedOn } = await prepareCohort(cases, preset, seed, options);
  const epochOf = (step: number): number => Math.ceil(step / cases.length);
  const { rate, schedule, weightDecay } = preset.training;

  const network = new Sconet(config, initOrganModel({ preset, seed }).weights);
  const variables = Object.values(network.variables);
  const optimiser = createAdamW(variables, { weightDecay });
  try {
    await train<Batch>({
      variables,
      optimiser,
      steps,
      signal,
      onProgress,
      rate: schedule === 'cosine' ? warmupCosineRate({ rate, steps }) : constantRate(rate),
      prepare(step) {
        const order = shuffle(createRandom(seed, streams.order, epochOf(step)), [...prepared]);
        const { read, ignore, unlabelled } = order[(step - 1) % cases.length];
        const sample = drawSample(createRandom(seed, streams.sample, step), read(), preset);
        return { ...sample, partial: { ignore, unlabelled } };
      },
      loss(sample) {
        const logits = network.decode(network.encode(sample), sample.queries);
        return { loss: diceCrossEntropy(logits, sample.labels, sample.partial), outputs: { logits } };
      },
      onStep: ({ step, loss, rate, batch, outputs }) =>
        onStep?.({
          step,
          steps,
          epoch: epochOf(step),
          loss,
          rate,
          ...scoreQueries(outputs.logits, batch, preset.labels),
        }),
    });
    const card = { origin: 'trained', preset: presetName(options), seed, cases: cases.length, steps };
    const preprocessing = { ...preset.preprocessing, trainedOn };
    return assembleModel({ ...preset, preprocessing }, await network.readWeights(), {
      ...card,
      training: preset.training,
    });
  } finally {
    optimiser.dispose();
    network.dispose();
  }
}
