import { countConfusion, dice } from '@tomokit/metrics-kappa';
import type { ModelFile } from '@tomokit/model-file';
import { Sconet } from '@tomokit/sconet';
import { constantRate, createAdamW, diceCrossEntropy, train, warmupCosineRate } from '@tomokit/training';
import {
  type TaskOptions,
  TomokitError,
  aboutFile,
  createRandom,
  reportProgress,
  shuffle,
} from '@tomokit/volume';
import { bestClass } from './labelling.js';
import { type InitOptions, assembleModel, initOrganModel, networkConfig, presetName } from './model.js';
import { type LabelledScan, type PreparedCase, prepareCase } from './prepare-case.js';
import { resolvePreset } from './presets.js';
import { type Sample, drawSample } from './sample.js';
import type { OrganPreset } from './settings.js';

export interface OrganCase {
  readonly name: string;
  /** Called once, before the first step. Its result is not kept. */
  load(): Promise<LabelledScan>;
}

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

export interface OrganTrainOptions extends InitOptions, TaskOptions {
  /** Give at most one of these two. By default the preset sets the length from the number of cases. */
  readonly steps?: number;
  readonly epochs?: number;
  readonly onStep?: (report: OrganStep) => void | Promise<void>;
}

/** Independent random streams of one seed. */
const streams = { pool: 1, order: 2, sample: 3 };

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

async function prepareCases(
  cases: readonly OrganCase[],
  preset: OrganPreset,
  options: OrganTrainOptions,
): Promise<PreparedCase[]> {
  const { seed = 0, signal } = options;
  const prepared: PreparedCase[] = [];
  for (const [i, item] of cases.entries()) {
    await reportProgress(options, { stage: 'preparing cases', done: i, total: cases.length });
    const random = createRandom(seed, streams.pool, i);
    prepared.push(
      await aboutFile(item.name, async () => prepareCase(await item.load(), preset, random, { signal })),
    );
  }
  if (prepared.every(({ labels }) => labels.surface.length === 0)) {
    throw new TomokitError('bad-input', 'no label map outlines an organ, so there is nothing to learn');
  }
  return prepared;
}

function scoreQueries(
  logits: Float32Array,
  truth: Int32Array,
  names: readonly string[],
): Pick<OrganStep, 'dice' | 'organDice'> {
  const classes = names.length;
  const predicted = truth.map((_, n) => bestClass(logits, n * classes, classes));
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
  const prepared = await prepareCases(cases, preset, options);
  const epochOf = (step: number): number => Math.ceil(step / cases.length);
  const { rate, schedule, weightDecay } = preset.training;

  const network = new Sconet(config, initOrganModel({ preset, seed }).weights);
  const variables = Object.values(network.variables);
  const optimiser = createAdamW(variables, { weightDecay });
  try {
    await train<Sample>({
      variables,
      optimiser,
      steps,
      signal,
      onProgress,
      rate: schedule === 'cosine' ? warmupCosineRate({ rate, steps }) : constantRate(rate),
      prepare(step) {
        const order = shuffle(createRandom(seed, streams.order, epochOf(step)), [...prepared]);
        return drawSample(createRandom(seed, streams.sample, step), order[(step - 1) % cases.length], preset);
      },
      loss(sample) {
        const logits = network.decode(network.encode(sample), sample.queries);
        return { loss: diceCrossEntropy(logits, sample.labels), outputs: { logits } };
      },
      onStep: ({ step, loss, rate, batch, outputs }) =>
        onStep?.({
          step,
          steps,
          epoch: epochOf(step),
          loss,
          rate,
          ...scoreQueries(outputs.logits, batch.labels, preset.labels),
        }),
    });
    const card = { origin: 'trained', preset: presetName(options), seed, cases: cases.length, steps };
    return assembleModel(preset, await network.readWeights(), { ...card, training: preset.training });
  } finally {
    optimiser.dispose();
    network.dispose();
  }
}
