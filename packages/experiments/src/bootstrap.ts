import { createRandom, drawIndex, percentiles } from '@tomokit/volume';
import type { Interval } from './evaluation.js';

const resamples = 2000;

/** One case's part in a ratio: aneurysms found of those it has, say, or a value and 1. */
export type Share = readonly [sum: number, count: number];

/**
 * The 95% percentile interval of Σ sum ÷ Σ count, when patients are drawn with replacement. A case without
 * a patient is one by itself. The draws are the same in every call.
 */
export function ratioInterval(shares: readonly Share[], patients: readonly (string | undefined)[]): Interval {
  const totals = new Map<string | number, Share>();
  shares.forEach(([sum, count], i) => {
    const patient = patients[i]?.toLowerCase() ?? i;
    const earlier = totals.get(patient) ?? [0, 0];
    if (count > 0) totals.set(patient, [earlier[0] + sum, earlier[1] + count]);
  });
  const pool = [...totals.values()];
  if (pool.length < 2) return [NaN, NaN];
  const random = createRandom(0);
  const ratios = Float64Array.from({ length: resamples }, () => {
    let [sum, count] = [0, 0];
    for (let i = 0; i < pool.length; i++) {
      const drawn = pool[drawIndex(random, pool.length)];
      sum += drawn[0];
      count += drawn[1];
    }
    return sum / count;
  });
  const [low, high] = percentiles(ratios, [2.5, 97.5]);
  return [low, high];
}

/** The same for a mean over the cases, in which NaN stands for nothing to compare. */
export function meanInterval(values: readonly number[], patients: readonly (string | undefined)[]): Interval {
  return ratioInterval(
    values.map((value) => [value, Number.isNaN(value) ? 0 : 1]),
    patients,
  );
}
