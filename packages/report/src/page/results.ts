import {
  type AneurysmEvaluation,
  type Evaluation,
  type CohortGrouping,
  type OrganEvaluation,
  groupingsOf,
  organStatistics,
} from '@tomokit/experiments';
import { frocFigure, sizeFigure } from '../figures/aneurysm-figures.js';
import { agreementFigure, spreadFigure } from '../figures/organ-figures.js';
import type { Figure, Series } from '../figures/plot.js';
import type { ResultTable } from '../result-table.js';
import { budgetTable, frocTable, sizeTable } from '../tables/aneurysm-tables.js';
import { spreadTable, volumeTable } from '../tables/organ-tables.js';
import { splitBy, stackedTable, summaryOf } from '../tables/summary.js';
import type { Document } from './document.js';
import { type Markup, markup } from './markup.js';

/** The whole cohort, or its groups: the same tables and figures are made of either. */
interface Parts<Kind extends Evaluation> {
  readonly series: readonly Series<Kind>[];
  readonly table: (of: (evaluation: Kind) => ResultTable) => ResultTable;
  readonly figures: (figures: readonly Figure[]) => readonly Figure[];
}

function whole<Kind extends Evaluation>(evaluation: Kind): Parts<Kind> {
  return {
    series: [{ name: 'All cases', evaluation }],
    table: (of) => of(evaluation),
    figures: (all) => all,
  };
}

function parted<Kind extends Evaluation>(grouping: CohortGrouping<Kind>): Parts<Kind> {
  return {
    series: grouping.groups.map(({ value, evaluation }) => ({ name: value, evaluation })),
    table: (of) => stackedTable(grouping, of),
    figures: (all) => all.map((figure) => splitBy(grouping.column, figure)),
  };
}

function aneurysmResults(document: Document, { series, table, figures }: Parts<AneurysmEvaluation>): Markup {
  if (series.every(({ evaluation }) => evaluation.summary.lesions === 0)) return markup``;
  document.attach(table(frocTable));
  return markup`${document.figures(figures([frocFigure(series), sizeFigure(series)]))}
${document.table(table(budgetTable))}${document.table(table(sizeTable))}`;
}

function organResults(
  document: Document,
  { series, table, figures }: Parts<OrganEvaluation>,
  all: OrganEvaluation,
): Markup {
  const statistics = new Map(series.map(({ evaluation }) => [evaluation, organStatistics(evaluation)]));
  const measured = (statistics.get(all) ?? organStatistics(all)).filter(({ volume }) => volume.count > 0);
  const metrics = ['dice', 'surfaceDice', 'hausdorff95Mm', 'hausdorffMm'] as const;
  return markup`${document.figures(figures(metrics.map((metric) => spreadFigure(series, metric))))}
${document.table(table((one) => spreadTable(statistics.get(one)!)))}
${document.table(table((one) => volumeTable(statistics.get(one)!)))}
${document.figures(figures(measured.map((organ) => agreementFigure(series, organ))))}`;
}

/** The figures and tables of the whole cohort, and then of its groups by each column. */
export function resultsOf(document: Document, evaluation: Evaluation): Markup {
  function ofEach<Kind extends Evaluation>(all: Kind, results: (parts: Parts<Kind>) => Markup): Markup {
    return markup`${results(whole(all))}${groupingsOf(all).map(
      (grouping) =>
        markup`<h3>By ${grouping.column}</h3>${document.table(stackedTable(grouping, summaryOf))}${results(parted(grouping))}`,
    )}`;
  }
  return evaluation.task === 'aneurysm'
    ? ofEach(evaluation, (parts) => aneurysmResults(document, parts))
    : ofEach(evaluation, (parts) => organResults(document, parts, evaluation));
}
