import type { Comparison, ComparisonRow } from '@tomokit/experiments';
import { checkList, wrongArgument } from '@tomokit/volume/internal';
import { type Figure, markers, nameAxis, numberAxis, plot, rule } from '../figures/plot.js';
import { cautionsOf, policyOf } from '../policy.js';
import { formatTableCsv, slug } from '../result-table.js';
import {
  comparisonPolicy,
  comparisonTable,
  metricHeadings,
  organOf,
  pairsTable,
} from '../tables/comparison-tables.js';
import { countStatuses } from '../tables/summary.js';
import { reportingOf } from '../tasks/index.js';
import type { ReportFiles } from './document.js';
import { markup } from './markup.js';
import { methodsFiles } from './render-methods.js';

/** The names of a comparison's two methods. */
export type SideNames = readonly [a: string, b: string];

function differenceFigure(
  title: string,
  rows: readonly ComparisonRow[],
  nameOf: (row: ComparisonRow) => string,
): Figure {
  const shown = rows.filter(({ difference }) => !Number.isNaN(difference));
  const values = shown.flatMap(({ difference, interval }) => [difference, ...interval]);
  return plot(
    {
      name: `difference-${slug(title)}`,
      title: `${title}: the paired difference`,
      note: 'B − A, with its 95% interval by bootstrap of the patients.',
      x: numberAxis(`${title} (B − A)`, [0, ...values]),
      y: nameAxis('', shown.map(nameOf), true),
      size: [300, 12 + 30 * Math.max(1, shown.length)],
    },
    (x, y) =>
      markup`${shown.map(({ difference, interval: [low, high] }, i) => [
        rule(`M${x(0)} ${y(i - 0.5)}V${y(i + 0.5)}`, '#777777'),
        low < high ? rule(`M${x(low)} ${y(i)}m0-3v6m0-3H${x(high)}m0-3v6`) : '',
        markers([[x(difference), y(i)]], 6),
      ])}`,
  );
}

function differenceFigures({ a, rows }: Comparison): Figure[] {
  const { figures, isByOrgan } = reportingOf(a).comparison;
  return Object.entries(figures).map(([title, metrics]) => {
    const own = rows.filter(({ metric }) => metrics.includes(metric));
    return differenceFigure(title, own, (row) => (isByOrgan ? organOf(row) : metricHeadings[row.metric]));
  });
}

/** Lines that name methods A and B, and say which cases were compared, missing or left out. */
export function describeComparison({ a, b, patients, onlyA, onlyB }: Comparison, names: SideNames): string[] {
  const sides = [a, b].map((side, i) => {
    const [{ missing }, only] = [countStatuses(side.cases), [onlyA, onlyB][i]];
    const parts = [
      `${'AB'[i]} is ${names[i]}.`,
      'threshold' in side && side.threshold !== undefined && `Its threshold is ${side.threshold}.`,
      missing > 0 && `Cases without a prediction, counted as missed: ${missing}.`,
      only.length > 0 && `Left out, since only ${'AB'[i]} has them: ${only.join(', ')}.`,
    ];
    return parts.filter(Boolean).join(' ');
  });
  return [...sides, `Cases compared: ${a.cases.length}. Patients: ${patients}.`];
}

/**
 * Renders a comparison of two methods, as the text of each file: `report.html` with its tables and figures,
 * `comparison.json`, `comparison.csv` and `pairs.csv`.
 */
export function renderComparison(comparison: Comparison, names: SideNames): ReportFiles {
  if (!comparison?.rows)
    throw wrongArgument(comparison, 'the comparison', 'the result of compareEvaluations');
  checkList(names, 'the two names');
  const { a, b, patients, onlyA, onlyB, rows } = comparison;
  const methods = [a, b].map((evaluation, i) => ({ name: `${'AB'[i]} (${names[i]})`, evaluation }));
  const notes = describeComparison(comparison, names);
  const { 'tables/comparison.csv': table, ...files } = methodsFiles(
    { title: 'tomokit comparison', notes, tables: [comparisonTable(comparison)], methods },
    differenceFigures(comparison),
  );
  const [first, second] = [a, b].map((side, i) => ({
    name: names[i],
    statuses: countStatuses(side.cases),
    leftOut: [onlyA, onlyB][i],
    cautions: cautionsOf(side),
  }));
  const record = {
    format: 'tomokit-comparison',
    formatVersion: 1,
    task: a.task,
    a: first,
    b: second,
    cases: a.cases.length,
    patients,
    rows: rows.map((row) => ({ ...row, pairs: undefined })),
    policy: [...new Set([...comparisonPolicy(comparison), ...policyOf(a), ...policyOf(b)])],
  };
  return {
    'comparison.json': `${JSON.stringify(record, null, 2)}\n`,
    'comparison.csv': table,
    'pairs.csv': formatTableCsv(pairsTable(comparison)),
    ...files,
  };
}
