import { percentiles } from '@tomokit/volume';
import { checkValues } from '@tomokit/volume/internal';
import { type Patients, meanInterval, sumOf } from './bootstrap.js';
import type { Interval, Mean } from './evaluation.js';

/** NaN stands for "nothing to compare", never for a failure, so it alone is left out. */
export function meanOf(values: readonly number[]): Mean {
  const counted = values.filter((value) => !Number.isNaN(value));
  return { mean: sumOf(counted) / counted.length, count: counted.length };
}

/** Summary statistics of a set of values. */
export interface Spread extends Mean {
  /** The 95% interval of the mean, bootstrapped over patients. */
  readonly interval: Interval;
  /** The sample's standard deviation; NaN for fewer than two values. */
  readonly deviation: number;
  readonly median: number;
  readonly quartiles: Interval;
}

/** The mean with its interval, standard deviation, median and quartiles of per-case values, ignoring NaN. */
export function spreadOf(values: readonly number[], patients: Patients = []): Spread {
  checkValues(values, 'the values');
  const counted = values.filter((value) => !Number.isNaN(value));
  const { mean, count } = meanOf(counted);
  const [lower, median, upper] = count > 0 ? percentiles(counted, [25, 50, 75]) : [NaN, NaN, NaN];
  const squares = sumOf(counted.map((value) => (value - mean) ** 2));
  const deviation = count > 1 ? Math.sqrt(squares / (count - 1)) : NaN;
  return {
    mean,
    count,
    interval: meanInterval(values, patients),
    deviation,
    median,
    quartiles: [lower, upper],
  };
}
