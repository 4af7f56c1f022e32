import { type Evaluation, groupingsOf } from '@tomokit/experiments';
import { splitBy, stackedTable, summaryOf } from '../tables/summary.js';
import { reportingOf } from '../tasks/index.js';
import type { Parts } from '../tasks/reporting.js';
import type { Document } from './document.js';
import { Markup, markup } from './markup.js';

/** The figures and tables of the whole cohort, and then of its groups by each column. */
export function resultsOf(document: Document, evaluation: Evaluation): Markup {
  const results = (parts: Parts<Evaluation>) => reportingOf(evaluation).results(document, parts, evaluation);
  const whole = results({
    series: [{ name: 'All cases', evaluation }],
    table: (of) => of(evaluation),
    figures: (all) => all,
  });
  const grouped = groupingsOf(evaluation).map((grouping) => {
    const summary = document.table(stackedTable(grouping, summaryOf));
    return markup`<h3>By ${grouping.column}</h3>${summary}${results({
      series: grouping.groups.map(({ value, evaluation }) => ({ name: value, evaluation })),
      table: (of) => stackedTable(grouping, of),
      figures: (all) => all.map((figure) => splitBy(grouping.column, figure)),
    })}`;
  });
  return markup`${whole}${grouped}`;
}
