import { columnName } from '@tomokit/annotations/internal';
import type { Case } from '@tomokit/datasets';
import { TomokitError } from '@tomokit/volume';
import { groupKey } from '../groups.js';

const mostGroups = 24;

/** Gives a case's cells in the columns `by`, which are named in any letter case and spelling of spaces. */
export function groupReader(
  cases: readonly Case[],
  by: readonly string[],
): (entry: Case) => Record<string, string> {
  const cellsOf = ({ split, columns }: Case): Record<string, string> => ({
    ...(split && { split }),
    ...columns,
  });
  const known = [...new Set(cases.flatMap((entry) => Object.keys(cellsOf(entry))))];
  const columns = by.map((asked) => {
    const column = columnName(asked);
    if (!known.includes(column)) {
      const choice = known.length > 0 ? `choose from ${known.join(', ')}` : 'add it to a CSV manifest';
      throw new TomokitError('bad-argument', `results cannot be split by the column ${asked}: ${choice}`);
    }
    const { size } = new Set(cases.map((entry) => groupKey(cellsOf(entry)[column])));
    if (size <= mostGroups) return column;
    throw new TomokitError(
      'bad-argument',
      `the column ${asked} has ${size} values; the limit is ${mostGroups}`,
    );
  });
  return (entry) => Object.fromEntries(columns.map((column) => [column, cellsOf(entry)[column] ?? '']));
}
