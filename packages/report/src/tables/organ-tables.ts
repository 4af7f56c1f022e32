import {
  type OrganEvaluation,
  type OrganMetric,
  type OrganStatistics,
  organMetrics,
} from '@tomokit/experiments';
import { type ResultTable, type TableCell, measure, range } from '../result-table.js';

export const organHeadings: Record<OrganMetric, string> = {
  dice: 'Dice',
  kappa: 'Kappa',
  surfaceDice: 'Surface Dice',
  hausdorff95Mm: 'HD95, mm',
  hausdorffMm: 'Hausdorff, mm',
  meanSurfaceDistanceMm: 'Mean surface distance, mm',
};
const headings = organMetrics.map((metric) => organHeadings[metric]);

export const digitsOf = (metric: string): number =>
  metric === 'meanSurfaceDistanceMm' ? 2 : metric.endsWith('Mm') ? 1 : 3;

export function organSummary({ summary: { organs, overall } }: OrganEvaluation): ResultTable {
  const row = (title: string, means: typeof overall, counted: typeof organs): TableCell[] => [
    title,
    means.dice.count,
    ...organMetrics.map((metric) => measure(means[metric].mean, digitsOf(metric))),
    ...(['missed', 'spurious', 'absent', 'unlabelled'] as const).map((kind) =>
      counted.reduce((sum, { presence }) => sum + presence[kind], 0),
    ),
    range(means.diceInterval, 3),
  ];
  return {
    name: 'summary',
    title: 'Segmentation results, as means over the cases',
    rows: [
      ['Organ', 'n', ...headings, 'Missed', 'Spurious', 'Absent', 'Unlabelled', 'Dice, 95% interval'],
      ...organs.map((one) => row(one.organ, one, [one])),
      row('all organs', overall, organs),
    ],
  };
}

export function spreadTable(statistics: readonly OrganStatistics[]): ResultTable {
  return {
    name: 'spread',
    title: 'Spread of each metric',
    note: "Missed and spurious organs count, with overlaps of 0 and the scan's diagonal as their distances.",
    rows: [
      ['Organ', 'Metric', 'n', 'Mean (± SD)', '95% interval of the mean', 'Median (quartiles)'],
      ...statistics.flatMap((one) =>
        organMetrics.map((metric) => {
          const [{ count, mean, deviation, interval, median, quartiles }, digits] = [
            one[metric],
            digitsOf(metric),
          ];
          return [
            one.organ,
            organHeadings[metric],
            count,
            measure(mean, digits, { deviation }),
            range(interval, digits),
            measure(median, digits, { interval: quartiles }),
          ];
        }),
      ),
    ],
  };
}

export function volumeTable(statistics: readonly OrganStatistics[]): ResultTable {
  return {
    name: 'volume-agreement',
    title: 'Volume agreement',
    note: 'Bias is the mean of predicted minus reference; the limits of agreement lie 1.96 SD from it. A missed or spurious organ counts as 0 ml on one side. A case without a prediction has no volume, and is not in n.',
    rows: [
      ['Organ', 'n', 'Mean reference, ml', 'Bias, ml (95% interval)', 'Limits of agreement, ml'],
      ...statistics.map(({ organ, volume }) => [
        organ,
        volume.count,
        measure(volume.meanReferenceMl, 1),
        measure(volume.biasMl, 1, { interval: volume.biasIntervalMl }),
        range(volume.limitsMl, 1),
      ]),
    ],
  };
}

export function organCases({ cases }: OrganEvaluation): ResultTable['rows'] {
  return [
    ['Case', 'Organ', 'Status', ...headings, 'Reference, ml', 'Predicted, ml'],
    ...cases.flatMap(({ name, status, score: scores = [undefined] }) =>
      scores.map((score) => [
        name,
        score?.organ,
        score && status === 'scored' ? score.presence : status,
        ...organMetrics.map((metric) => measure(score?.[metric], digitsOf(metric))),
        measure(score?.referenceMl, 1),
        measure(status === 'scored' ? score?.predictionMl : undefined, 1),
      ]),
    ),
  ];
}
