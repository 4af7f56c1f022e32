import { join } from 'node:path';
import { parseTable } from '@tomokit/annotations';
import type { Case } from '@tomokit/datasets';
import { nameKey } from '@tomokit/datasets/internal';
import { ifPresent } from '@tomokit/datasets/node/internal';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { readText } from '@tomokit/volume-io/node/internal';
import { groupKey } from '../groups.js';

const mostGroups = 24;

/** What the `cohort.csv` of a folder of predictions says of its cases, which are named by `nameKey`. */
export async function readCaseMarks(folder: string): Promise<Record<'trained' | 'unfinished', Set<string>>> {
  const file = await ifPresent(join(folder, 'cohort.csv'));
  const text = file ? await readText(file) : '';
  // Without its zero bytes, UTF-16 shows the column too, and is then refused.
  if (!file || !/trained.on/i.test(text.replaceAll('\0', '')))
    return { trained: new Set(), unfinished: new Set() };
  const { rows } = await aboutFile(file, () => parseTable(text, { required: ['case'] }));
  const casesWhere = (column: string, pattern: RegExp) =>
    new Set(
      rows
        .filter(({ cells }) => pattern.test(cells[column] ?? ''))
        // The writer puts an apostrophe before a name that looks like a formula.
        .map(({ cells }) => nameKey(cells.case.replace(/^'(?=[-=+@])/, ''))),
    );
  return {
    trained: casesWhere('trained_on', /^(yes|true|1)$/i),
    unfinished: casesWhere('status', /^(failed|pending)$/i),
  };
}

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
    const column = (asked.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join('_');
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
