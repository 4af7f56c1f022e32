import { checkList } from '@tomokit/volume/internal';
import { meanInterval } from './bootstrap.js';
import {
  type Mean,
  type OrganEvaluation,
  type OrganMetric,
  type OrganScore,
  type Presence,
  organMetrics,
} from './evaluation.js';
import { meanOf } from './spread.js';

function perMetric(values: (metric: OrganMetric) => number[]): Record<OrganMetric, Mean> {
  const entries = organMetrics.map((metric) => [metric, meanOf(values(metric))]);
  return Object.fromEntries(entries) as Record<OrganMetric, Mean>;
}

/** Averages a cohort's `scoreOrgans` results, per organ and overall. `patients` has each case's patient. */
export function summariseOrgans(
  cases: readonly (readonly OrganScore[])[],
  patients: readonly (string | undefined)[] = [],
): OrganEvaluation['summary'] {
  checkList(cases, "the cases' scores");
  for (const scores of cases) checkList(scores, "each case's scores");
  const all = cases.flat();
  const caseMeans = (metric: OrganMetric, organ?: string): number[] =>
    cases.map(
      (scores) =>
        meanOf(scores.flatMap((score) => ((organ ?? score.organ) === score.organ ? score[metric] : []))).mean,
    );
  const summaryOf = (organ?: string) => ({
    ...perMetric((metric) => caseMeans(metric, organ)),
    diceInterval: meanInterval(caseMeans('dice', organ), patients),
  });
  const organs = [...new Set(all.map(({ organ }) => organ))].map((organ) => {
    const presence: Record<Presence, number> = { found: 0, missed: 0, spurious: 0, absent: 0, unlabelled: 0 };
    for (const score of all) if (score.organ === organ) presence[score.presence]++;
    return { organ, presence, ...summaryOf(organ) };
  });
  return { organs, overall: summaryOf() };
}

export function summariseOrganCases(cases: OrganEvaluation['cases']): OrganEvaluation['summary'] {
  const scored = cases.filter(({ score }) => score);
  return summariseOrgans(
    scored.map(({ score = [] }) => score),
    scored.map(({ patient }) => patient),
  );
}
