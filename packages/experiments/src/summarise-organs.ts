import {
  type Mean,
  type OrganEvaluation,
  type OrganMetric,
  type OrganScore,
  type Presence,
  organMetrics,
} from './evaluation.js';

/** NaN stands for "nothing to compare", never for a failure, so it alone is left out. */
function meanOf(values: readonly number[]): Mean {
  const counted = values.filter((value) => !Number.isNaN(value));
  return { mean: counted.reduce((sum, value) => sum + value, 0) / counted.length, count: counted.length };
}

function perMetric(values: (metric: OrganMetric) => number[]): Record<OrganMetric, Mean> {
  const entries = organMetrics.map((metric) => [metric, meanOf(values(metric))]);
  return Object.fromEntries(entries) as Record<OrganMetric, Mean>;
}

/** The means of a cohort, from what `scoreOrgans` gave for each case. */
export function summariseOrgans(cases: readonly (readonly OrganScore[])[]): OrganEvaluation['summary'] {
  const all = cases.flat();
  const organs = [...new Set(all.map(({ organ }) => organ))].map((organ) => {
    const scores = all.filter((score) => score.organ === organ);
    const presence: Record<Presence, number> = { found: 0, missed: 0, spurious: 0, absent: 0 };
    for (const score of scores) presence[score.presence]++;
    return { organ, presence, ...perMetric((metric) => scores.map((score) => score[metric])) };
  });
  const overall = perMetric((metric) =>
    cases.map((scores) => meanOf(scores.map((score) => score[metric])).mean),
  );
  return { organs, overall };
}
