import {
  type CaseResult,
  type Interval,
  type OrganEvaluation,
  type OrganMetric,
  type OrganScore,
  checkEvaluation,
  organMetrics,
} from './evaluation.js';
import { type Spread, meanOf, spreadOf } from './spread.js';

/** Bland and Altman's analysis of predicted minus reference volumes. */
export interface VolumeAgreement {
  readonly count: number;
  readonly biasMl: number;
  readonly biasIntervalMl: Interval;
  /** The bias ∓ 1.96 standard deviations. */
  readonly limitsMl: Interval;
  readonly meanReferenceMl: number;
}

/** How one organ's metrics are distributed over the cases. */
export interface OrganStatistics extends Readonly<Record<OrganMetric, Spread>> {
  readonly organ: string;
  readonly volume: VolumeAgreement;
}

/** One organ's scores. `volumes` leaves out the cases whose prediction is missing: their volume is unknown. */
export function scoresOfOrgan(
  { cases }: OrganEvaluation,
  organ: string,
): { scores: Scored[]; volumes: Scored[] } {
  const scores = cases.flatMap(({ name, patient, status, score = [] }) =>
    score
      .filter((one) => one.organ === organ && !Number.isNaN(one.dice))
      .map((one) => ({ ...one, name, patient, status })),
  );
  return { scores, volumes: scores.filter(({ status }) => status === 'scored') };
}
type Scored = OrganScore & Pick<CaseResult<unknown>, 'name' | 'patient' | 'status'>;

/** For each organ, the spread of each metric and the agreement of its volumes. */
export function organStatistics(evaluation: OrganEvaluation): OrganStatistics[] {
  checkEvaluation(evaluation, 'organs');
  const spread = (scores: Scored[], value: (score: Scored) => number): Spread =>
    spreadOf(
      scores.map(value),
      scores.map(({ patient }) => patient),
    );
  return evaluation.summary.organs.map(({ organ }) => {
    const { scores, volumes } = scoresOfOrgan(evaluation, organ);
    const metrics = organMetrics.map((metric) => [metric, spread(scores, (score) => score[metric])]);
    const { count, mean, interval, deviation } = spread(volumes, (one) => one.predictionMl - one.referenceMl);
    return {
      organ,
      ...(Object.fromEntries(metrics) as Record<OrganMetric, Spread>),
      volume: {
        count,
        biasMl: mean,
        biasIntervalMl: interval,
        limitsMl: [mean - 1.96 * deviation, mean + 1.96 * deviation],
        meanReferenceMl: meanOf(volumes.map(({ referenceMl }) => referenceMl)).mean,
      },
    };
  });
}
