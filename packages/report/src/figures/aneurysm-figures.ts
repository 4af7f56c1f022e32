import type { AneurysmEvaluation } from '@tomokit/experiments';
import { markup } from '../page/markup.js';
import { fixed } from '../result-table.js';
import { bandName, budgetPoints, frocAreaDefinition } from '../tables/aneurysm-tables.js';
import {
  type Figure,
  type Scale,
  type Series,
  colourOf,
  curve,
  dodge,
  label,
  markers,
  nameAxis,
  numberAxis,
  plot,
  rule,
  shortened,
} from './plot.js';

/** With more curves than this, the confidence bands would hide each other, so none is drawn. */
const mostBands = 3;
const widestRate = 8;

type Point = readonly [rate: number, sensitivity: number];

/** Steps too small to see round to the same text, so a long curve stays a short path. */
function steps(points: readonly Point[], x: Scale, y: Scale): string {
  return [...new Set(points.map(([rate, sensitivity]) => `H${x(rate)}V${y(sensitivity)}`))].join('');
}

function drawBand({ frocBand }: AneurysmEvaluation, series: number, limit: number, x: Scale, y: Scale) {
  const band = frocBand.filter(({ falsePositivesPerCase }) => falsePositivesPerCase <= limit);
  if (band.some(({ interval }) => Number.isNaN(interval[0]))) return undefined;
  const [upper, lower] = [1, 0].map((end) =>
    band.map((at): Point => [at.falsePositivesPerCase, at.interval[end]]),
  );
  const back = lower.reverse().map(([rate, sensitivity]) => `V${y(sensitivity)}H${x(rate)}`);
  return markup`<path d="M${x(0)} ${y(upper[0][1])}${steps(upper, x, y)}${back}z" fill="${colourOf(series)}" fill-opacity="0.16"/>\n`;
}

function drawCurve({ froc }: AneurysmEvaluation, series: number, limit: number, x: Scale, y: Scale) {
  const points = froc.map((point): Point => [point.falsePositivesPerCase, point.pooledSensitivity]);
  const shown = points.filter(([rate]) => rate <= limit);
  const [rate, sensitivity] = shown.at(-1) ?? [0, 0];
  const path = `M${x(0)} ${y(0)}${steps(shown, x, y)}`;
  if (shown.length < points.length) return curve(`${path}H${x(limit)}`, series);
  const level = rule(`M${x(rate)} ${y(sensitivity)}H${x(limit)}`, colourOf(series), '1 3');
  return [level, curve(path, series), markers([[x(rate), y(sensitivity)]], series)];
}

function drawOperatingPoints(evaluation: AneurysmEvaluation, limit: number, x: Scale, y: Scale) {
  return budgetPoints(evaluation)
    .filter(({ maxFalsePositivesPerCase: rate }) => rate <= limit)
    .map(
      ({ maxFalsePositivesPerCase: rate, pooledSensitivity }) =>
        markup`<circle cx="${x(rate)}" cy="${y(pooledSensitivity)}" r="3.4" fill="#ffffff" stroke="#000000"/>\n`,
    );
}

/** The FROC curve: pooled sensitivity against false positives per case, as steps without interpolation. */
export function frocFigure(all: readonly Series<AneurysmEvaluation>[]): Figure {
  const series = all.filter(({ evaluation }) => evaluation.summary.lesions > 0);
  const rates = series.map(({ evaluation }) =>
    Math.min(widestRate, evaluation.summary.falsePositivesPerCase),
  );
  const across = numberAxis('False positives per case', [0, 1, ...rates]);
  const [, limit] = across.ends;
  const banded = series.length <= mostBands ? series : [];
  const notes = [
    banded.length > 0 && 'Shading: the 95% interval at each rate, by bootstrap of the patients.',
    series.length === 1 && 'Open circles: the operating points.',
    'A filled marker ends a curve, at its lowest listed score.',
    rates.includes(widestRate) && `Rates above ${widestRate} are not drawn.`,
    series.length < all.length && 'A group without aneurysms has no curve.',
    frocAreaDefinition,
  ];
  return plot(
    {
      name: 'froc',
      title: 'Free-response ROC',
      note: notes.filter(Boolean).join(' '),
      x: across,
      y: numberAxis('Sensitivity, per lesion', [0, 1]),
      legend: series.map(
        ({ name, evaluation }) => `${shortened(name)}, area ${fixed(evaluation.frocArea, 3)}`,
      ),
      keys: 'lines',
    },
    (x, y) =>
      markup`${banded.map(({ evaluation }, i) => drawBand(evaluation, i, limit, x, y))}${series.map(({ evaluation }, i) => drawCurve(evaluation, i, limit, x, y))}${series.length === 1 ? drawOperatingPoints(series[0].evaluation, limit, x, y) : ''}`,
  );
}

export function sizeFigure(all: readonly Series<AneurysmEvaluation>[]): Figure {
  const series = all.filter(({ evaluation }) => evaluation.summary.lesions > 0);
  return plot(
    {
      name: 'by-size',
      title: 'Sensitivity by size',
      note: 'Bars: 95% intervals by bootstrap of the patients, or exact where all or none were found. A size without aneurysms has no marker.',
      x: nameAxis('Diameter, mm', all[0].evaluation.bySize.map(bandName)),
      y: numberAxis('Sensitivity, per lesion', [0, 1]),
      legend: series.map(({ name }) => shortened(name)),
    },
    (x, y) =>
      markup`${series.map(({ evaluation }, i) =>
        evaluation.bySize.map(({ lesions, found, sensitivity, interval: [low, high] }, band) => {
          const at = x(band + dodge(i, series.length));
          const bar = low < high ? rule(`M${at} ${y(low)}m-3 0h6m-3 0V${y(high)}m-3 0h6`, colourOf(i)) : '';
          const count =
            series.length === 1
              ? label(`${found}/${lesions}`, at + 6, y(sensitivity) + (sensitivity < 0.5 ? -8 : 8), 'start')
              : '';
          return lesions > 0 ? [bar, markers([[at, y(sensitivity)]], i), count] : '';
        }),
      )}`,
  );
}
