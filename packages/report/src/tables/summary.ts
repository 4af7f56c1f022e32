import {
  type CaseResult,
  type CaseStatus,
  type CohortGrouping,
  type Evaluation,
  groupingsOf,
} from '@tomokit/experiments';
import { type ResultTable, type TextTable, tableText } from '../result-table.js';
import { reportingOf } from '../tasks/index.js';

export function countStatuses(cases: readonly CaseResult<unknown>[]): Record<CaseStatus, number> {
  const counts = { scored: 0, missing: 0, unread: 0 };
  for (const { status } of cases) counts[status]++;
  return counts;
}

/** One line that counts the cases: scored, without a prediction, and without a reference ("unread"). */
export function describeCases({ cases, split }: Evaluation): string {
  const { scored, missing, unread } = countStatuses(cases);
  const parts = [
    `${scored} scored`,
    missing > 0 && `${missing} without a prediction (counted as missed)`,
    unread > 0 && `${unread} unread (not scored)`,
  ];
  return `${split ? `Cases of the ${split} split` : 'Cases'}: ${parts.filter(Boolean).join(', ')}`;
}

export function summaryOf(evaluation: Evaluation): ResultTable {
  return reportingOf(evaluation).summary(evaluation);
}

/** The cohort's metrics, each beside the count that it is based on. */
export function summaryTable(evaluation: Evaluation): TextTable {
  return tableText(summaryOf(evaluation));
}

/** One table of every group's rows. */
export function stackedTable<Kind extends Evaluation>(
  { column, groups }: CohortGrouping<Kind>,
  of: (evaluation: Kind) => ResultTable,
): ResultTable {
  const tables = groups.map(({ evaluation }) => of(evaluation));
  const rows = tables.flatMap((table, i) => table.rows.slice(1).map((row) => [groups[i].value, ...row]));
  return { ...splitBy(column, tables[0]), rows: [[column, ...tables[0].rows[0]], ...rows] };
}

export function splitBy<Item extends Pick<ResultTable, 'name' | 'title'>>(column: string, item: Item): Item {
  return { ...item, name: `${item.name}-by-${column}`, title: `${item.title}, by ${column}` };
}

/** A summary table for each column that the cases were grouped by, with rows for each group. */
export function groupTables(evaluation: Evaluation): TextTable[] {
  return groupingsOf(evaluation).map((grouping) => tableText(stackedTable(grouping, summaryOf)));
}
