import { TomokitError } from '@tomokit/volume';
import { checkValues, groupBy } from '@tomokit/volume/internal';
import { sumOf } from './bootstrap.js';

/** The outcome of a signed-rank test. */
export interface WilcoxonResult {
  /** The smaller of the two sums of ranks. */
  readonly statistic: number;
  /** Two-sided; 1 if every difference is 0, and NaN if there is none. */
  readonly pValue: number;
  readonly method: 'exact' | 'normal';
  /** The differences that are 0, which have no rank. */
  readonly zeros: number;
}

// Above these sizes, SciPy's default changes from the exact test to the normal approximation.
const mostExact = 50;
const mostExactWithTies = 13;

/** The chance that a normal variable lies `z` or more from its mean, on either side. */
function normalTails(z: number): number {
  const twiceDensity = Math.sqrt(2 / Math.PI) * Math.exp((-z * z) / 2);
  let value = z;
  if (z < 2) {
    for (let n = 3, term = z; n < 80; n += 2) value += term *= (z * z) / n;
    return 1 - twiceDensity * value;
  }
  // Laplace's continued fraction keeps its digits far out, where the series loses them.
  for (let n = 200; n > 0; n--) value = z + n / value;
  return twiceDensity / value;
}

/** The chance that ranks with random signs have a positive sum of `statistic` or less. Tied ranks end in ½. */
function exactTail(ranks: readonly number[], statistic: number): number {
  const ways = new Float64Array(2 * statistic + 1);
  ways[0] = 1;
  for (const rank of ranks)
    for (let sum = 2 * statistic; sum >= 2 * rank; sum--) ways[sum] += ways[sum - 2 * rank];
  return sumOf([...ways]) / 2 ** ranks.length;
}

/** The two-sided Wilcoxon signed-rank test of paired differences, as `scipy.stats.wilcoxon` by default. */
export function wilcoxon(differences: readonly number[]): WilcoxonResult {
  checkValues(differences, 'the differences');
  if (!differences.every(Number.isFinite))
    throw new TomokitError('bad-argument', 'every difference must be a finite number');
  const sorted = differences.filter((value) => value !== 0).sort((a, b) => Math.abs(a) - Math.abs(b));
  const ties = groupBy(sorted, Math.abs);
  const ranks: number[] = [];
  for (const tied of ties) {
    const rank = ranks.length + (tied.length + 1) / 2;
    tied.forEach(() => ranks.push(rank));
  }
  const [total, zeros] = [sumOf(ranks), differences.length - sorted.length];
  const positive = sumOf(ranks.filter((_, i) => sorted[i] > 0));
  const statistic = Math.min(positive, total - positive);
  const limit = ties.length < differences.length ? mostExactWithTies : mostExact;
  if (differences.length <= limit || sorted.length === 0) {
    const pValue = differences.length > 0 ? Math.min(1, 2 * exactTail(ranks, statistic)) : NaN;
    return { statistic, pValue, method: 'exact', zeros };
  }
  const deviation = Math.sqrt(sumOf(ranks.map((rank) => rank ** 2))) / 2;
  return { statistic, pValue: normalTails((total / 2 - statistic) / deviation), method: 'normal', zeros };
}

/** Applies Holm's correction to p-values, in their order. NaN stays NaN, and is not counted as a test. */
export function holm(pValues: readonly number[]): number[] {
  checkValues(pValues, 'the p-values');
  if (pValues.some((p) => p < 0 || p > 1)) throw new TomokitError('bad-argument', 'p-values run from 0 to 1');
  const sorted = pValues.filter((p) => !Number.isNaN(p)).sort((a, b) => a - b);
  let highest = 0;
  const adjusted = sorted.map((p, i) => (highest = Math.min(1, Math.max(highest, p * (sorted.length - i)))));
  return pValues.map((p) => adjusted[sorted.indexOf(p)] ?? NaN);
}
