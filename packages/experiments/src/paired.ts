import { TomokitError } from '@tomokit/volume';
import { checkList } from '@tomokit/volume/internal';
import { type BootstrapOptions, byPatient, meanInterval } from './bootstrap.js';
import type { Interval } from './evaluation.js';
import { meanOf } from './spread.js';
import { type WilcoxonResult, wilcoxon } from './wilcoxon.js';

/** One scan's result by two methods. NaN on either side means nothing to compare. */
export interface Pair {
  readonly name?: string;
  readonly patient?: string;
  readonly a: number;
  readonly b: number;
}

/** Two methods' values of a metric on the same patients, and their difference with its 95% interval. */
export interface Difference {
  readonly patients: number;
  readonly a: number;
  readonly b: number;
  /** B − A. */
  readonly difference: number;
  readonly interval: Interval;
}

/** A paired difference with its test. */
export interface PairedResult extends Difference {
  readonly test: WilcoxonResult;
  /** Each patient's means, and the names of the scans behind them. */
  readonly pairs: readonly { cases: string[]; a: number; b: number; difference: number }[];
}

/** Averages each patient's scans, then gives the mean of B − A with its bootstrap interval and Wilcoxon's test. */
export function comparePaired(scans: readonly Pair[], options?: BootstrapOptions): PairedResult {
  checkList(scans, 'the pairs');
  if (!scans.every(({ a, b }) => typeof a === 'number' && typeof b === 'number'))
    throw new TomokitError('bad-argument', 'every pair needs the numbers a and b');
  const counted = scans.filter(({ a, b }) => !Number.isNaN(a + b));
  const pairs = byPatient(counted, ({ patient }) => patient).map((own) => {
    const [a, b] = (['a', 'b'] as const).map((side) => meanOf(own.map((pair) => pair[side])).mean);
    // Unrounded, 1 − ⅔ and ⅓ − 0 would not tie.
    return { cases: own.flatMap(({ name }) => name ?? []), a, b, difference: Number((b - a).toFixed(12)) };
  });
  const differences = pairs.map(({ difference }) => difference);
  return {
    patients: pairs.length,
    a: meanOf(pairs.map(({ a }) => a)).mean,
    b: meanOf(pairs.map(({ b }) => b)).mean,
    difference: meanOf(differences).mean,
    interval: meanInterval(differences, [], options),
    test: wilcoxon(differences),
    pairs,
  };
}
