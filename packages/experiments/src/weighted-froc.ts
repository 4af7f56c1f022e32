import { sumOf, weightedSum } from './bootstrap.js';
import type { AneurysmScore } from './evaluation.js';

/** The FROC area is taken from 0 to this many false positives per case. */
export const frocAreaLimit = 4;

export interface WeightedFroc {
  /** The mean height of the curve up to `frocAreaLimit`. Past its last point the curve stays level. */
  readonly area: number;
  /** The pooled sensitivity within each budget of false positives per case. */
  readonly sensitivities: number[];
}

/** Returns the FROC as a function of each patient's weight, so that a whole bootstrap needs only one sort. */
export function weightedFroc(
  patients: readonly (readonly AneurysmScore[])[],
  risingBudgets: readonly number[] = [],
): (times: ArrayLike<number>) => WeightedFroc {
  const lesions = patients.map((own) => sumOf(own.map((score) => score.lesions.length)));
  const predicted = patients.map((own) => own.filter(({ missing }) => !missing).length);
  const events = patients.flatMap((own, patient) =>
    own.flatMap((match) => [
      ...match.lesions.flatMap(({ score }) => (score === undefined ? [] : { score, patient, isHit: true })),
      ...match.detections.flatMap(({ score, outcome }) =>
        outcome === 'false-positive' ? { score, patient, isHit: false } : [],
      ),
    ]),
  );
  // No threshold separates a hit from a false positive of equal score, so the false positive comes first.
  events.sort((a, b) => b.score - a.score || Number(a.isHit) - Number(b.isHit));
  return (times) => {
    const [all, cases] = [weightedSum(lesions, times), Math.max(1, weightedSum(predicted, times))];
    const within: number[] = [];
    let [found, falsePositives, area] = [0, 0, 0];
    for (const { patient, isHit } of events) {
      if (isHit) {
        found += times[patient];
        area += times[patient] * Math.max(0, 1 - falsePositives / cases / frocAreaLimit);
      } else {
        falsePositives += times[patient];
        while (falsePositives / cases > risingBudgets[within.length]) within.push(found);
      }
    }
    return { area: area / all, sensitivities: risingBudgets.map((_, i) => (within[i] ?? found) / all) };
  };
}
