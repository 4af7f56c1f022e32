import type { OrganEvaluation, OrganMetric, OrganStatistics } from '@tomokit/experiments';
import { scoresOfOrgan } from '@tomokit/experiments/internal';
import { percentiles } from '@tomokit/volume';
import { markup } from '../page/markup.js';
import { fixed, slug } from '../result-table.js';
import { organHeadings } from '../tables/organ-tables.js';
import {
  type Figure,
  type Series,
  colourOf,
  distanceAxis,
  dodge,
  markers,
  nameAxis,
  numberAxis,
  plot,
  rounded,
  rule,
  shortened,
} from './plot.js';

const goldenRatio = 0.618034;

/** Every case's value for each organ, under a box of the quartiles. */
export function spreadFigure(series: readonly Series<OrganEvaluation>[], metric: OrganMetric): Figure {
  const organs = series[0].evaluation.summary.organs.map(({ organ }) => organ);
  const values = series.map(({ evaluation }) =>
    organs.map((organ) =>
      scoresOfOrgan(evaluation, organ)
        .scores.map((score) => score[metric])
        .filter(Number.isFinite),
    ),
  );
  return plot(
    {
      name: slug(organHeadings[metric]),
      title: `${organHeadings[metric].replace(', mm', '')} of each case`,
      note: 'Boxes: the quartiles and the median. Missed and spurious organs are included.',
      x: (metric.endsWith('Mm') ? distanceAxis : numberAxis)(organHeadings[metric], [
        0,
        1,
        ...values.flat(2),
      ]),
      y: nameAxis('', organs, true),
      size: [350, 12 + organs.length * (16 + 22 * series.length)],
      legend: series.map(({ name }) => shortened(name)),
    },
    (x, y) =>
      markup`${values.map((byOrgan, i) =>
        byOrgan.map((own, row) => {
          if (own.length === 0) return '';
          const at = y(row + dodge(i, series.length));
          const [lower, median, upper] = percentiles(own, [25, 50, 75]).map(x);
          const points = own.map((value, k) => [x(value), at + 12 * (((k * goldenRatio + 0.5) % 1) - 0.5)]);
          const box = `M${lower} ${rounded(at - 9)}H${upper}v18H${lower}z`;
          return markup`<path d="${box}" fill="${colourOf(i)}" fill-opacity="0.12"/>${markers(points, i, 0.6)}${rule(`${box}M${median} ${rounded(at - 9)}v18`)}`;
        }),
      )}`,
  );
}

/** Bland and Altman's plot of one organ. The lines are the whole cohort's. */
export function agreementFigure(
  series: readonly Series<OrganEvaluation>[],
  { organ, volume }: OrganStatistics,
): Figure {
  const points = series.map(({ evaluation }) =>
    scoresOfOrgan(evaluation, organ).volumes.map(({ referenceMl, predictionMl }) => [
      (referenceMl + predictionMl) / 2,
      predictionMl - referenceMl,
    ]),
  );
  const across = numberAxis(
    'Mean of predicted and reference, ml',
    points.flat().map(([mean]) => mean),
  );
  const [bias, low, high] = [volume.biasMl, ...volume.limitsMl].map((ml) => fixed(ml, 1).replace('-', '−'));
  return plot(
    {
      name: `volume-${slug(organ)}`,
      title: `Volume agreement: ${organ}`,
      note: `Solid: the bias${series.length > 1 ? ' of all cases' : ''}, ${bias} ml. ${volume.count > 1 ? `Dashed: the limits of agreement, ${low} to ${high} ml. ` : ''}n = ${volume.count}.`,
      heading: organ,
      x: across,
      y: numberAxis('Predicted − reference, ml', [
        0,
        ...volume.limitsMl,
        ...points.flat().map(([, gap]) => gap),
      ]),
      size: [380, 190],
      legend: series.map(({ name }) => shortened(name)),
    },
    (x, y) => {
      const level = (ml: number): string => `M${x(across.ends[0])} ${y(ml)}H${x(across.ends[1])}`;
      const limits = volume.limitsMl.filter(Number.isFinite).map(level).join('');
      const marks = points.map((own, i) =>
        markers(
          own.map(([mean, gap]) => [x(mean), y(gap)]),
          i,
          0.75,
        ),
      );
      return markup`${rule(level(volume.biasMl))}${rule(limits, '#000000', '5 4')}${marks}`;
    },
  );
}
