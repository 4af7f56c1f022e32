import type * as tf from '@tensorflow/tfjs-core';
import { type AdamW, type AdamWOptions, createAdamW } from './adamw.js';
import { createMuon } from './muon.js';
import { type RateSchedule, constantRate, warmupCosineRate } from './rates.js';

/** What the recipes of both pipelines say about updates. */
interface UpdateSettings {
  readonly optimiser?: 'adamw' | 'muon';
  readonly adam?: AdamWOptions;
  readonly weightDecay: number;
  readonly schedule: 'constant' | 'cosine';
  readonly rate: number;
}

/** The optimiser, which you dispose, and the rate of each of `steps`. */
export function updatesFor(
  variables: readonly tf.Variable[],
  { optimiser, adam, weightDecay, schedule, rate }: UpdateSettings,
  steps: number,
): { optimiser: AdamW; rate: RateSchedule } {
  return {
    optimiser: (optimiser === 'muon' ? createMuon : createAdamW)(variables, { ...adam, weightDecay }),
    rate: schedule === 'cosine' ? warmupCosineRate({ rate, steps }) : constantRate(rate),
  };
}
