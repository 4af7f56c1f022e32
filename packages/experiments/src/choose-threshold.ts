import { type DetectionSummary, summariseMatches } from '@tomokit/metrics-adam';
import type { AneurysmScore } from './evaluation.js';

/** Each case's score at each threshold: `scores[case][threshold]`. */
export interface ThresholdSweep {
  readonly thresholds: readonly number[];
  readonly scores: readonly (readonly AneurysmScore[])[];
}

/** A cohort's rates at one threshold. */
export interface ThresholdPoint extends DetectionSummary {
  readonly threshold: number;
}

/** How many false positives a threshold may give. */
export interface ThresholdBudget {
  /** The most false positives per case, as a mean over the cases. */
  readonly maxFalsePositives: number;
  /** Of thresholds that do equally well, the one nearest to this is chosen. */
  readonly usual: number;
}

/** Thresholds to try: `usual`, steps of 0.025 from 0.05, and finer ones near 1, where probabilities crowd. */
export function candidateThresholds(usual: number): number[] {
  const even = Array.from({ length: 37 }, (_, i) => (i + 2) / 40);
  return [...new Set([...even, 0.96, 0.97, 0.98, 0.99, 0.995, 0.999, 0.9999, 1, usual])].sort(
    (a, b) => a - b,
  );
}

/** The rates at each threshold of a sweep. */
export function thresholdPoints({ thresholds, scores }: ThresholdSweep): ThresholdPoint[] {
  return thresholds.map((threshold, i) => ({
    threshold,
    ...summariseMatches(scores.map((each) => each[i])),
  }));
}

/**
 * Chooses the threshold that finds most aneurysms within the budget, with fewest false positives; undefined
 * if none is within it. All are tried, since lowering a threshold can also merge or move detections.
 */
export function chooseThreshold(
  sweep: ThresholdSweep,
  { maxFalsePositives, usual }: ThresholdBudget,
): ThresholdPoint | undefined {
  const gap = ({ threshold }: ThresholdPoint): number => Math.abs(threshold - usual);
  return thresholdPoints(sweep)
    .filter(({ falsePositivesPerCase }) => falsePositivesPerCase <= maxFalsePositives)
    .sort((a, b) => b.found - a.found || a.falsePositives - b.falsePositives || gap(a) - gap(b))
    .at(0);
}

/**
 * Each case's score at the threshold chosen on the other folds, so that no case influences its own threshold.
 * If no threshold is within the budget there, the highest is used.
 */
export function scoresAtOthersThreshold(
  { thresholds, scores }: ThresholdSweep,
  foldOfCase: readonly unknown[],
  budget: ThresholdBudget,
): AneurysmScore[] {
  const indexByFold = new Map(
    [...new Set(foldOfCase)].map((fold) => {
      const chosen = chooseThreshold(
        { thresholds, scores: scores.filter((_, i) => foldOfCase[i] !== fold) },
        budget,
      );
      return [fold, thresholds.indexOf(chosen?.threshold ?? Math.max(...thresholds))];
    }),
  );
  return scores.map((each, i) => each[indexByFold.get(foldOfCase[i])!]);
}
