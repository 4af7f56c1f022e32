import { type Random, createRandom, drawIndex, percentiles } from '@tomokit/volume';
import type { Interval } from './evaluation.js';

/** The patient of each case. A case without one counts as a patient of its own. */
export type Patients = readonly (string | undefined)[];

/** How patients are resampled for an interval. */
export interface BootstrapOptions {
  /** The source of random numbers. Default: a fixed seed, so every call draws the same samples. */
  readonly random?: Random;
  /** The number of bootstrap samples. Default 2000. */
  readonly resamples?: number;
}

/** The items of each patient, in the order of first appearance. */
export function byPatient<Item>(
  items: readonly Item[],
  patientOf: (item: Item, i: number) => string | undefined,
): Item[][] {
  const groups = new Map<string | number, Item[]>();
  items.forEach((item, i) => {
    const key = patientOf(item, i)?.toLowerCase() ?? i;
    (groups.get(key) ?? groups.set(key, []).get(key)!).push(item);
  });
  return [...groups.values()];
}

/**
 * The 95% percentile interval of each value of `statistic`, which is told how often each patient was drawn.
 * A sample in which a value is NaN does not count for it. Fewer than two patients give NaN.
 */
export function bootstrapIntervals(
  patients: number,
  statistic: (times: Int32Array) => readonly number[],
  { random = createRandom(0), resamples = 2000 }: BootstrapOptions = {},
): Interval[] {
  const times = new Int32Array(patients);
  if (patients < 2) return statistic(times).map(() => [NaN, NaN]);
  const samples = Array.from({ length: resamples }, () => {
    times.fill(0);
    for (let i = 0; i < patients; i++) times[drawIndex(random, patients)]++;
    return statistic(times);
  });
  const values = new Float64Array(resamples);
  return samples[0].map((_, k) => {
    for (let i = 0; i < resamples; i++) values[i] = samples[i][k];
    const [low, high] = values.some(Number.isFinite) ? percentiles(values, [2.5, 97.5]) : [NaN, NaN];
    return [low, high];
  });
}

export const sumOf = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);

export function weightedSum(values: readonly number[], times: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i] * times[i];
  return sum;
}

/** One case's numerator and denominator in a ratio, such as aneurysms found and present. */
export type Share = readonly [sum: number, count: number];

/** The interval of Σ sum ÷ Σ count, when patients are drawn with replacement. */
export function ratioInterval(
  shares: readonly Share[],
  patients: Patients,
  options?: BootstrapOptions,
): Interval {
  const counted = shares
    .map((share, i) => ({ share, patient: patients[i] }))
    .filter(({ share }) => share[1] > 0);
  const pool = byPatient(counted, ({ patient }) => patient);
  const [sums, counts] = [0, 1].map((k) => pool.map((own) => sumOf(own.map(({ share }) => share[k]))));
  const ratio = (times: Int32Array) => [weightedSum(sums, times) / weightedSum(counts, times)];
  return bootstrapIntervals(pool.length, ratio, options)[0];
}

/**
 * The interval of a proportion. If all or none succeeded, every bootstrap sample would agree, so Clopper and
 * Pearson's exact interval is used, with each patient as one trial.
 */
export function proportionInterval(shares: readonly Share[], patients: Patients): Interval {
  const counted = [...shares.keys()].filter((i) => shares[i][1] > 0);
  const [successes, trials] = [0, 1].map((k) => sumOf(counted.map((i) => shares[i][k])));
  if (trials === 0 || (successes > 0 && successes < trials)) return ratioInterval(shares, patients);
  const bound = 0.025 ** (1 / byPatient(counted, (i) => patients[i]).length);
  return successes === 0 ? [0, 1 - bound] : [bound, 1];
}

/** As `ratioInterval`, for a mean over the cases, in which NaN stands for nothing to compare. */
export function meanInterval(
  values: readonly number[],
  patients: Patients,
  options?: BootstrapOptions,
): Interval {
  const shares = values.map((value): Share => [value, Number.isNaN(value) ? 0 : 1]);
  return ratioInterval(shares, patients, options);
}
