import {
  type AneurysmEvaluation,
  type CaseResult,
  type CaseStatus,
  type Evaluation,
  type Interval,
  type OrganEvaluation,
  type OrganMetric,
  organMetrics,
} from '@tomokit/experiments';
import { operatingPoint } from '@tomokit/metrics-adam';

/** Rows of text for people to read; the first holds the headings. */
export type TextTable = string[][];

const falsePositiveBudgets = [0.25, 0.5, 1, 2, 4];

const metricHeadings: Record<OrganMetric, string> = {
  dice: 'Dice',
  kappa: 'Kappa',
  surfaceDice: 'Surface Dice',
  hausdorff95Mm: 'HD95, mm',
  hausdorffMm: 'Hausdorff, mm',
};
const organHeadings = organMetrics.map((metric) => metricHeadings[metric]);

function fixed(value: number | undefined, digits: number): string {
  return value === undefined || Number.isNaN(value) ? '–' : value.toFixed(digits);
}

const intervalText = ([low, high]: Interval, digits: number): string =>
  Number.isNaN(low) ? '–' : `${fixed(low, digits)} to ${fixed(high, digits)}`;

const metricText = (metric: OrganMetric, value?: number): string =>
  fixed(value, metric.endsWith('Mm') ? 1 : 3);

export function countStatuses(cases: readonly CaseResult<unknown>[]): Record<CaseStatus, number> {
  const counts = { scored: 0, missing: 0, unread: 0 };
  for (const { status } of cases) counts[status]++;
  return counts;
}

/** One line that accounts for every case. */
export function describeCases({ cases, split }: Evaluation): string {
  const { scored, missing, unread } = countStatuses(cases);
  const parts = [
    `${scored} scored`,
    missing > 0 && `${missing} without a prediction (counted as missed)`,
    unread > 0 && `${unread} unread (not scored)`,
  ];
  return `${split ? `Cases of the ${split} split` : 'Cases'}: ${parts.filter(Boolean).join(', ')}`;
}

interface BudgetPoint {
  readonly maxFalsePositivesPerCase: number;
  readonly pooledSensitivity: number;
  readonly meanSensitivity: number;
  readonly threshold: number;
}

/** Where no threshold keeps within a budget, nothing is kept, and so nothing is found. */
export function budgetPoints({ froc, summary }: AneurysmEvaluation): BudgetPoint[] {
  const none = summary.lesions > 0 ? 0 : NaN;
  return falsePositiveBudgets.map((budget) => {
    const {
      pooledSensitivity = none,
      meanSensitivity = none,
      threshold = NaN,
    } = operatingPoint(froc, budget) ?? {};
    return { maxFalsePositivesPerCase: budget, pooledSensitivity, meanSensitivity, threshold };
  });
}

export function budgetTable(evaluation: AneurysmEvaluation): TextTable {
  return [
    ['False positives per case', 'Pooled sensitivity', 'Mean sensitivity', 'From score'],
    ...budgetPoints(evaluation).map((point) => [
      `at most ${point.maxFalsePositivesPerCase}`,
      fixed(point.pooledSensitivity, 3),
      fixed(point.meanSensitivity, 3),
      fixed(point.threshold, 4),
    ]),
  ];
}

export function sizeTable({ bySize }: AneurysmEvaluation): TextTable {
  return [
    ['Diameter', 'Aneurysms', 'Found', 'Sensitivity'],
    ...bySize.map(({ fromMm, toMm, lesions, found, sensitivity }) => [
      toMm === Infinity ? `${fromMm} mm or more` : `${fromMm} to under ${toMm} mm`,
      `${lesions}`,
      `${found}`,
      fixed(sensitivity, 3),
    ]),
  ];
}

function aneurysmSummary({ summary: s, intervals, rule }: AneurysmEvaluation): TextTable {
  const row = (title: string, rate: keyof typeof intervals, digits: number, counts: string): string[] => [
    title,
    fixed(s[rate], digits),
    counts,
    intervalText(intervals[rate], digits),
  ];
  return [
    [`By the ${rule} rule`, 'Value', 'Counts', '95% interval'],
    row('Sensitivity, pooled', 'pooledSensitivity', 3, `${s.found} of ${s.lesions} found`),
    row('Sensitivity, mean per case', 'meanSensitivity', 3, `n = ${s.casesWithLesions}`),
    row(
      'False positives per case',
      'falsePositivesPerCase',
      2,
      `n = ${s.casesWithPrediction} (${s.falsePositives} in all)`,
    ),
  ];
}

function organSummary({ summary: { organs, overall } }: OrganEvaluation): TextTable {
  const row = (title: string, means: typeof overall, counted: typeof organs): string[] => [
    title,
    `${means.dice.count}`,
    ...organMetrics.map((metric) => metricText(metric, means[metric].mean)),
    ...(['missed', 'spurious', 'absent', 'unlabelled'] as const).map(
      (kind) => `${counted.reduce((sum, { presence }) => sum + presence[kind], 0)}`,
    ),
    intervalText(means.diceInterval, 3),
  ];
  return [
    ['Organ', 'n', ...organHeadings, 'Missed', 'Spurious', 'Absent', 'Unlabelled', 'Dice, 95% interval'],
    ...organs.map((one) => row(one.organ, one, [one])),
    row('all organs', overall, organs),
  ];
}

/** The cohort's figures, each beside the count behind it. */
export function summaryTable(evaluation: Evaluation): TextTable {
  return evaluation.task === 'aneurysm' ? aneurysmSummary(evaluation) : organSummary(evaluation);
}

export function casesTable(evaluation: Evaluation): TextTable {
  if (evaluation.task === 'aneurysm') {
    return [
      ['Case', 'Status', 'Aneurysms', 'Found', 'Sensitivity', 'False positives'],
      ...evaluation.cases.map(({ name, status, score }) => [
        name,
        status,
        fixed(score?.lesions.length, 0),
        fixed(score?.found, 0),
        fixed(score?.sensitivity, 3),
        fixed(status === 'scored' ? score?.falsePositives : undefined, 0),
      ]),
    ];
  }
  return [
    ['Case', 'Organ', 'Status', ...organHeadings, 'Reference, ml', 'Predicted, ml'],
    ...evaluation.cases.flatMap(({ name, status, score: scores = [undefined] }) =>
      scores.map((score) => [
        name,
        score?.organ ?? '–',
        score && status === 'scored' ? score.presence : status,
        ...organMetrics.map((metric) => metricText(metric, score?.[metric])),
        fixed(score?.referenceMl, 1),
        fixed(status === 'scored' ? score?.predictionMl : undefined, 1),
      ]),
    ),
  ];
}
