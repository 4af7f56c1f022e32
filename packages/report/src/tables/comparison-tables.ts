import type { Comparison, ComparisonRow } from '@tomokit/experiments';
import { frocAreaLimit } from '@tomokit/experiments/internal';
import { type ResultTable, measure, probability } from '../result-table.js';
import { reportingOf } from '../tasks/index.js';
import { digitsOf, organHeadings } from './organ-tables.js';

export const metricHeadings: Record<ComparisonRow['metric'], string> = {
  ...organHeadings,
  meanSensitivity: 'Sensitivity, mean per patient',
  falsePositivesPerCase: 'False positives per case',
  specificity: 'Per-patient specificity',
  pooledSensitivity: 'Sensitivity, pooled',
  frocArea: `FROC area, 0 to ${frocAreaLimit} per case`,
};

export const organOf = ({ organ = 'all organs' }: ComparisonRow): string => organ;

/** Sentences that say how the two methods were paired and tested, to be shown and saved with the results. */
export function comparisonPolicy({ a }: Comparison): string[] {
  return [
    "A patient's scans are averaged first, so each patient counts once; n is the patients with a value on both sides.",
    'The interval of B − A is the middle 95% of 2000 bootstrap samples of the patients.',
    "p is from Wilcoxon's two-sided signed-rank test, without the patients that tie. It cannot be under 0.05 unless six or more differ.",
    ...reportingOf(a).comparison.policy,
  ];
}

export function comparisonTable(comparison: Comparison): ResultTable {
  const ifOrgans = <Cell>(cell: Cell): Cell[] =>
    reportingOf(comparison.a).comparison.isByOrgan ? [cell] : [];
  const rows = comparison.rows.map((row) => {
    const digits = digitsOf(row.metric);
    return [
      metricHeadings[row.metric],
      ...ifOrgans(organOf(row)),
      row.patients,
      measure(row.a, digits),
      measure(row.b, digits),
      measure(row.difference, digits, row),
      row.test?.zeros ?? NaN,
      probability(row.test?.pValue),
      ...ifOrgans(probability(row.holmPValue)),
    ];
  });
  return {
    name: 'comparison',
    title: 'B against A, paired by patient',
    note: comparisonPolicy(comparison).join(' '),
    rows: [
      [
        'Metric',
        ...ifOrgans('Organ'),
        'n',
        'A',
        'B',
        'Difference (B − A, 95% interval)',
        'Ties',
        'p',
        ...ifOrgans('p, Holm'),
      ],
      ...rows,
    ],
  };
}

/** The paired values behind each test. A patient is identified by the names of their cases. */
export function pairsTable({ rows }: Comparison): Pick<ResultTable, 'rows'> {
  const pairs = rows.flatMap((row) =>
    (row.pairs ?? []).map(({ cases, a, b, difference }) => [
      metricHeadings[row.metric],
      row.metric in organHeadings ? organOf(row) : undefined,
      cases.join(' + '),
      ...[a, b, difference],
    ]),
  );
  return { rows: [['Metric', 'Organ', 'Cases', 'A', 'B', 'Difference'], ...pairs] };
}
