import { checkList } from '@tomokit/volume/internal';
import { stringify } from 'csv-stringify/browser/esm/sync';

/** A value of a CSV table. */
export type Cell = string | number | boolean | null | undefined;

/**
 * Writes CSV with a header row. Text that a spreadsheet would run as a formula gets a leading `'`;
 * pass numbers as numbers, and they stay so. NaN, null and undefined give an empty cell.
 * `columns` sets the order, and defaults to the keys of the rows.
 */
export function formatTable<Row extends { [Column in keyof Row]: Cell }>(
  rows: readonly Row[],
  columns?: readonly string[],
): string {
  checkList(rows, 'the rows');
  columns ??= [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const records = rows.map((row) => columns.map((column) => (row as Record<string, Cell>)[column]));
  return stringify([columns, ...records], {
    escape_formulas: true,
    // A spreadsheet that splits at these would otherwise start a new cell, which could be a formula.
    quoted_match: /[;\t\r]/,
    cast: { boolean: String, number: (value) => (Number.isNaN(value) ? '' : String(value)) },
  });
}
