import { TomokitError } from '@tomokit/volume';
import { checkList, wrongArgument } from '@tomokit/volume/internal';
import type { CaseMatch } from './matching.js';

/** One scan's match, as part of a cohort. */
export interface CohortCase extends CaseMatch {
  /**
   * Set if the detector gave no result for this scan; match it against an empty list. Its lesions count as
   * missed, and it is left out of the number of cases in `falsePositivesPerCase`.
   */
  readonly missing?: boolean;
}

/** A cohort's counts and rates. */
export interface DetectionSummary {
  readonly cases: number;
  readonly casesWithPrediction: number;
  readonly casesWithLesions: number;
  readonly lesions: number;
  readonly found: number;
  readonly falsePositives: number;
  /** The mean of each case's own sensitivity, over the cases with lesions; NaN if there are none. */
  readonly meanSensitivity: number;
  /** All lesions found over all lesions; NaN if there are none. */
  readonly pooledSensitivity: number;
  /** The mean over the cases that have a prediction, healthy ones included. */
  readonly falsePositivesPerCase: number;
}

/** The result of keeping the detections that score `threshold` or more. */
export interface FrocPoint extends Pick<
  DetectionSummary,
  'meanSensitivity' | 'pooledSensitivity' | 'falsePositivesPerCase'
> {
  readonly threshold: number;
}

function sumOf(matches: readonly CaseMatch[], value: (match: CaseMatch) => number): number {
  return matches.reduce((sum, match) => sum + value(match), 0);
}

/** A cohort's counts and rates, from what `matchDetections` gave for each scan. */
export function summariseMatches(matches: readonly CohortCase[]): DetectionSummary {
  checkList(matches, 'the matches');
  for (const match of matches)
    if (!match?.lesions) throw wrongArgument(match, 'each match', 'the result of matchDetections');
  const casesWithPrediction = matches.filter(({ missing }) => !missing).length;
  const withLesions = matches.filter(({ lesions }) => lesions.length > 0);
  const lesions = sumOf(matches, (match) => match.lesions.length);
  const found = sumOf(matches, (match) => match.found);
  const falsePositives = sumOf(matches, (match) => match.falsePositives);
  return {
    cases: matches.length,
    casesWithPrediction,
    casesWithLesions: withLesions.length,
    lesions,
    found,
    falsePositives,
    meanSensitivity: sumOf(withLesions, (match) => match.sensitivity) / withLesions.length,
    pooledSensitivity: found / lesions,
    falsePositivesPerCase: falsePositives / casesWithPrediction,
  };
}

/** The FROC curve: a point for each score that adds a found lesion or a false positive, highest first. */
export function frocCurve(matches: readonly CohortCase[]): FrocPoint[] {
  const { casesWithPrediction, casesWithLesions, lesions } = summariseMatches(matches);
  const events = matches.flatMap((match) => [
    ...match.lesions.flatMap(({ score }) =>
      score === undefined ? [] : [{ score, share: 1 / match.lesions.length }],
    ),
    ...match.detections.flatMap(({ score, outcome }) =>
      outcome === 'false-positive' ? [{ score, share: 0 }] : [],
    ),
  ]);
  events.sort((a, b) => b.score - a.score);
  const curve: FrocPoint[] = [];
  let [found, shares, falsePositives] = [0, 0, 0];
  events.forEach(({ score, share }, index) => {
    if (share > 0) found++;
    else falsePositives++;
    shares += share;
    if (events[index + 1]?.score === score) return;
    curve.push({
      threshold: score,
      meanSensitivity: Math.min(1, shares / casesWithLesions),
      pooledSensitivity: found / lesions,
      falsePositivesPerCase: falsePositives / casesWithPrediction,
    });
  });
  return curve;
}

/**
 * The most sensitive FROC point with at most this many false positives per case, without interpolation.
 * Undefined if there is none.
 */
export function operatingPoint(
  curve: readonly FrocPoint[],
  falsePositivesPerCase: number,
): FrocPoint | undefined {
  checkList(curve, 'the curve');
  if (!(falsePositivesPerCase >= 0))
    throw new TomokitError(
      'bad-argument',
      `a budget is 0 or more false positives per case, not ${falsePositivesPerCase}`,
    );
  const last = curve.findLast((point) => point.falsePositivesPerCase <= falsePositivesPerCase);
  return last && (curve.find((point) => point.pooledSensitivity === last.pooledSensitivity) ?? last);
}
