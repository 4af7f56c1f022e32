import type { AneurysmEvaluation, Interval, SizeBand } from '@tomokit/experiments';
import { frocAreaLimit } from '@tomokit/experiments/internal';
import { operatingPoint } from '@tomokit/metrics-adam';
import { type ResultTable, type TableCell, measure, range } from '../result-table.js';

const falsePositiveBudgets = [0.25, 0.5, 1, 2, 4];

export const frocAreaDefinition = `The FROC area is the area under the steps from 0 to ${frocAreaLimit} false positives per case, divided by ${frocAreaLimit}: the mean pooled sensitivity in that range. Past its last point the curve is held level.`;

interface BudgetPoint {
  readonly maxFalsePositivesPerCase: number;
  readonly pooledSensitivity: number;
  readonly meanSensitivity: number;
  readonly threshold: number;
  /** Of the pooled sensitivity. */
  readonly interval: Interval;
}

/** The operating point for each false-positive budget. Its sensitivity is 0 if no threshold meets it. */
export function budgetPoints({ froc, frocBand, summary }: AneurysmEvaluation): BudgetPoint[] {
  const none = summary.lesions > 0 ? 0 : NaN;
  return falsePositiveBudgets.map((budget) => {
    const {
      pooledSensitivity = none,
      meanSensitivity = none,
      threshold = NaN,
    } = operatingPoint(froc, budget) ?? {};
    const { interval } = frocBand.find(({ falsePositivesPerCase }) => falsePositivesPerCase === budget)!;
    return { maxFalsePositivesPerCase: budget, pooledSensitivity, meanSensitivity, threshold, interval };
  });
}

export function aneurysmSummary(evaluation: AneurysmEvaluation): ResultTable {
  const { summary: s, intervals, perPatient, frocArea, rule } = evaluation;
  const row = (title: string, rate: keyof typeof intervals, digits: number, counts: string): TableCell[] => [
    title,
    measure({ ...s, frocArea }[rate], digits),
    counts,
    range(intervals[rate], digits),
  ];
  const patientRow = (kind: keyof typeof perPatient, who: string): TableCell[] => {
    const { rate, right, patients, interval } = perPatient[kind];
    const counts = patients > 0 ? `${right} of ${patients} ${who}` : `0 patients ${who}`;
    return [`Per-patient ${kind}`, measure(rate, 3), counts, range(interval, 3)];
  };
  return {
    name: 'summary',
    title: 'Detection results',
    rows: [
      [`By the ${rule} rule`, 'Value', 'Counts', '95% interval'],
      row('Sensitivity, pooled', 'pooledSensitivity', 3, `${s.found} of ${s.lesions} found`),
      row('Sensitivity, mean per case', 'meanSensitivity', 3, `n = ${s.casesWithLesions}`),
      row(
        'False positives per case',
        'falsePositivesPerCase',
        2,
        `n = ${s.casesWithPrediction} (${s.falsePositives} in all)`,
      ),
      row(`FROC area, 0 to ${frocAreaLimit} per case`, 'frocArea', 3, `n = ${s.cases}`),
      patientRow('sensitivity', 'with aneurysms'),
      patientRow('specificity', 'without aneurysms'),
    ],
  };
}

export function budgetTable(evaluation: AneurysmEvaluation): ResultTable {
  return {
    name: 'operating-points',
    title: 'Operating points',
    note: 'The most sensitive threshold within each budget, not interpolated. It was chosen on these cases. A budget past the end of the curve repeats its last point, although a lower threshold might find more.',
    rows: [
      [
        'False positives per case, at most',
        'Pooled sensitivity (95% interval)',
        'Mean sensitivity',
        'From score',
      ],
      ...budgetPoints(evaluation).map((point) => [
        `${point.maxFalsePositivesPerCase}`,
        measure(point.pooledSensitivity, 3, point),
        measure(point.meanSensitivity, 3),
        // Rounded down: a threshold that was rounded up would drop the detection that has this score.
        { ...measure(Math.floor(point.threshold * 1e4 + 1e-9) / 1e4, 4), value: point.threshold },
      ]),
    ],
  };
}

export const bandName = ({ fromMm, toMm }: SizeBand): string =>
  toMm === Infinity ? `≥ ${fromMm}` : fromMm === 0 ? `< ${toMm}` : `${fromMm} to < ${toMm}`;

export function sizeTable({ bySize }: AneurysmEvaluation): ResultTable {
  return {
    name: 'by-size',
    title: 'Sensitivity by size',
    note: 'Per lesion: aneurysms found ÷ aneurysms. Per case: the mean of that ratio over the cases with an aneurysm of this size.',
    rows: [
      ['Diameter, mm', 'Aneurysms', 'Found', 'Per lesion (95% interval)', 'Cases', 'Per case'],
      ...bySize.map((band) => [
        bandName(band),
        band.lesions,
        band.found,
        measure(band.sensitivity, 3, band),
        band.cases,
        measure(band.meanSensitivity, 3),
      ]),
    ],
  };
}

export function frocTable({ froc }: AneurysmEvaluation): ResultTable {
  return {
    name: 'froc',
    title: 'FROC',
    rows: [
      ['Threshold', 'False positives per case', 'Pooled sensitivity', 'Mean sensitivity'],
      ...froc.map((point) => [
        point.threshold,
        point.falsePositivesPerCase,
        point.pooledSensitivity,
        point.meanSensitivity,
      ]),
    ],
  };
}

export function aneurysmCases({ cases }: AneurysmEvaluation): ResultTable['rows'] {
  return [
    ['Case', 'Status', 'Aneurysms', 'Found', 'Sensitivity', 'False positives'],
    ...cases.map(({ name, status, score }) => [
      name,
      status,
      score?.lesions.length,
      score?.found,
      measure(score?.sensitivity, 3),
      status === 'scored' ? score?.falsePositives : undefined,
    ]),
  ];
}
