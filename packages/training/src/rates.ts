import { checkNumbers } from '@tomokit/ops3d/internal';
import { checkOptions } from '@tomokit/volume/internal';

/** The learning rate of each step. Steps count from 1. */
export type RateSchedule = (step: number) => number;

/** The options of `warmupCosineRate`. */
export interface WarmupCosineOptions {
  /** The highest rate. */
  readonly rate: number;
  readonly steps: number;
  /** Default: a twentieth of `steps`. */
  readonly warmupSteps?: number;
  /** Default 0. */
  readonly finalRate?: number;
}

/** The same rate at every step. */
export function constantRate(rate: number): RateSchedule {
  checkNumbers({ rate });
  return () => rate;
}

/** Rises linearly to `rate`, then falls along half a cosine that reaches `finalRate` just after the last step. */
export function warmupCosineRate(options: WarmupCosineOptions): RateSchedule {
  checkOptions(options, '{ rate, steps }');
  const { rate, steps, warmupSteps = Math.round(steps / 20), finalRate = 0 } = options;
  checkNumbers({ rate, steps, warmupSteps, finalRate });
  return (step) => {
    if (step <= warmupSteps) return (rate * step) / warmupSteps;
    const share = Math.min(1, (step - 1 - warmupSteps) / Math.max(1, steps - warmupSteps));
    return finalRate + ((rate - finalRate) * (1 + Math.cos(Math.PI * share))) / 2;
  };
}

/** nnU-Net's poly schedule: `rate` · (1 − the fraction of steps done)^0.9, updated in 1000 equal stages. */
export function polynomialRate({ rate, steps }: Pick<WarmupCosineOptions, 'rate' | 'steps'>): RateSchedule {
  checkNumbers({ rate, steps });
  return (step) => rate * (1 - Math.floor((1000 * (step - 1)) / steps) / 1000) ** 0.9;
}
