import { TomokitError } from '@tomokit/volume';
import { stringify } from 'csv-stringify/browser/esm/sync';
import Papa from 'papaparse';
import { type Cell, formatTable } from './format-table.js';
import { columnName, separators } from './parse-table.js';

/** New cells for the row with this key, which is added if there is none. */
export interface RowEdit {
  readonly key: string;
  readonly cells: Readonly<Record<string, Cell>>;
  /** Columns to empty first, where the table has them. */
  readonly emptied: readonly string[];
}

interface EditOptions {
  /** The column that identifies a row. Two of its cells mean the same row if `keyOf` gives equal results. */
  readonly key: string;
  readonly keyOf: (cell: string) => string;
  /** New columns are inserted before this one, or last if the table lacks it. */
  readonly newColumnsBefore: string;
}

/** The unmodified rows, the header's index (`top`), the delimiter and the line ending. */
function rawTable(text: string, key: string) {
  const lines = text.replace(/\r\n?/g, '\n').replace(/\n$/, '');
  for (const delimiter of separators) {
    const { data: rows, errors } = Papa.parse<string[]>(lines, { delimiter, newline: '\n' });
    const top = rows.findIndex((row) => row.length > 1 && row.map(columnName).includes(key));
    if (top >= 0 && errors.length === 0)
      return { rows, top, delimiter, newline: /\r\n?|\n/.exec(text)?.[0] ?? '\n' };
  }
  throw new TomokitError('bad-input', `it has no column ${key}, or a quotation mark is not closed`);
}

/** Changes some cells of a CSV table. Its separator, titles, headings and all other cells stay as they are. */
export function editTable(text: string, edits: readonly RowEdit[], options: EditOptions): string {
  const { rows, top, delimiter, newline } = rawTable(text, options.key);
  const [header, ...body] = rows.slice(top);
  const columns = [...new Set(edits.flatMap(({ cells }) => Object.keys(cells)))];
  const names = header.map(columnName);
  const added = columns.filter((column) => !names.includes(columnName(column)));
  const before = names.indexOf(options.newColumnsBefore);
  const at = before < 0 ? body.reduce((most, { length }) => Math.max(most, length), names.length) : before;
  const [headings, ...formatted] = Papa.parse<string[]>(
    formatTable(
      edits.map(({ cells }) => cells),
      columns,
    ),
    { delimiter: ',', newline: '\n' },
  ).data;
  for (const row of added.length > 0 ? [header, ...body.filter((one) => one.some(Boolean))] : []) {
    while (row.length < at) row.push('');
    row.splice(at, 0, ...added.map((column) => (row === header ? headings[columns.indexOf(column)] : '')));
  }

  const places = new Map(header.map((heading, place) => [columnName(heading), place]));
  const known = new Map<string, number | undefined>();
  const placeOf = (column: string) =>
    known.get(column) ?? known.set(column, places.get(columnName(column))).get(column);
  const byKey = new Map(body.map((row) => [options.keyOf(row[placeOf(options.key)!] ?? ''), row]));
  edits.forEach(({ key, cells, emptied }, i) => {
    const row = byKey.get(options.keyOf(key)) ?? rows[rows.push([]) - 1];
    while (row.length < header.length) row.push('');
    for (const place of emptied.map(placeOf)) if (place !== undefined) row[place] = '';
    columns.forEach((column, j) => {
      if (Object.hasOwn(cells, column)) row[placeOf(column)!] = formatted[i][j];
    });
    byKey.set(options.keyOf(row[placeOf(options.key)!]), row);
  });
  return stringify(rows, { delimiter, record_delimiter: newline, quoted_match: /[;,\t\r\n]/ });
}
