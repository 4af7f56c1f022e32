// What the config of every Method says about the length of a run and its updates.
import type * as tf from '@tensorflow/tfjs-core';
import { z } from 'zod';
import { type AdamW, createAdamW } from './adamw.js';
import { createMuon } from './muon.js';
import { checkDuration } from './pipeline-checks.js';
import { type RateSchedule, constantRate, polynomialRate, warmupCosineRate } from './rates.js';
import { createSgd } from './sgd.js';

const optimisers = { adamw: createAdamW, muon: createMuon, sgd: createSgd };
const schedules = { cosine: warmupCosineRate, poly: polynomialRate };

const decay = z.number().min(0).lt(1);

const updates = z.strictObject({
  optimiser: z
    .enum(['adamw', 'muon', 'sgd'])
    .optional()
    .describe(
      "AdamW, which is the default; Muon for the convolutions and AdamW for the rest; or nnU-Net's SGD",
    ),
  rate: z.number().positive().describe('The learning rate'),
  schedule: z
    .enum(['constant', 'cosine', 'poly'])
    .describe("cosine warms up for a twentieth of the steps, then decays to 0; poly is nnU-Net's decay"),
  adam: z
    .strictObject({
      beta1: decay.describe("The share of the gradient's running mean that a step keeps"),
      beta2: decay.describe('The same for its square'),
      epsilon: z.number().positive().describe('Added to the root of that square'),
    })
    .optional()
    .describe("The settings of adamw; by default PyTorch's"),
  weightDecay: z
    .number()
    .min(0)
    .describe('The weight decay, which is decoupled but for sgd; 0 makes AdamW Adam'),
  validation: z
    .strictObject({
      holdOut: z
        .boolean()
        .optional()
        .describe('Whether a run with no validation cases holds a few patients out; by default it does'),
      keep: z
        .enum(['best', 'last'])
        .optional()
        .describe('The weights that become the model; by default best'),
    })
    .optional()
    .describe('Scoring whole scans during the run'),
});

const fixed = z.strictObject({
  duration: z.int().min(1).describe('How long to train'),
  durationUnit: z.enum(['steps', 'epochs']).describe('What duration counts'),
  ...updates.shape,
});

const byCohort = z.strictObject({
  stepsForOneScan: z
    .number()
    .positive()
    .describe('A cohort of n scans gets stepsForOneScan · n ^ cohortExponent steps, of one scan each'),
  cohortExponent: z.number().min(0).max(1).describe('With 1, stepsForOneScan is the number of epochs'),
  ...updates.shape,
});

/** The zod schemas that a Method extends for its config's `training`. They differ only in how the length is given. */
export const fitSchemas = { fixed, byCohort };

/** The part of a config's `training` that `fit` reads. */
export type FitConfig = Readonly<z.infer<typeof fixed> | z.infer<typeof byCohort>>;

/** Either of these replaces the config's length. */
export interface LengthOptions {
  readonly steps?: number;
  readonly epochs?: number;
}

/** How many steps a run on a cohort of this size takes. */
export function countSteps(
  training: FitConfig,
  { cases, stepsPerEpoch }: { readonly cases: number; readonly stepsPerEpoch: number },
  options: LengthOptions = {},
): number {
  checkDuration(options);
  const { steps, epochs } = options;
  if (steps ?? epochs) return steps ?? epochs! * stepsPerEpoch;
  if ('duration' in training)
    return training.duration * (training.durationUnit === 'steps' ? 1 : stepsPerEpoch);
  return Math.ceil(training.stepsForOneScan * cases ** training.cohortExponent);
}

/** The optimiser, which you dispose, and the learning rate schedule for a run of `steps`. */
export function updatesFor(
  variables: readonly tf.Variable[],
  { optimiser, adam, weightDecay, schedule, rate }: FitConfig,
  steps: number,
): { optimiser: AdamW; rate: RateSchedule } {
  return {
    optimiser: optimisers[optimiser ?? 'adamw'](variables, { ...adam, weightDecay }),
    rate: schedule === 'constant' ? constantRate(rate) : schedules[schedule]({ rate, steps }),
  };
}
