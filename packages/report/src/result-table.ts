import { type Cell, formatTable } from '@tomokit/annotations';
import type { Interval } from '@tomokit/experiments';
import { formatQuantity } from '@tomokit/volume/internal';

/** Rows of text for people to read; the first holds the headings. */
export type TextTable = string[][];

/** A table cell with a number: its `text` for the page, and the unrounded numbers for the CSV file. */
export interface Measure {
  readonly text: string;
  readonly value?: number;
  readonly deviation?: number;
  readonly interval?: Interval;
}

/** Text, a number, or a `measure`. */
export type TableCell = string | number | undefined | Measure;

/** A table, which is shown in a page and also saved as a CSV file. */
export interface ResultTable {
  /** The name of its CSV file, without the extension: letters, digits and hyphens. */
  readonly name: string;
  readonly title: string;
  /** Shown under it: definitions, and what was counted. */
  readonly note?: string;
  /** The first row holds the headings. */
  readonly rows: readonly (readonly TableCell[])[];
}

/** Formats with `digits` decimals. With 1, as for volumes and lengths, small values get more of them. */
export function fixed(value: number | undefined, digits: number): string {
  if (value === undefined || Number.isNaN(value)) return '–';
  const text = digits === 1 ? formatQuantity(Number(value.toFixed(9)), digits) : value.toFixed(digits);
  return text.replace(/^-(?=[0.]+$)/, '');
}

/** A table cell with `digits` decimals, such as "0.812", "0.812 ± 0.050" or "0.812 (0.700 to 0.900)". */
export function measure(
  value: number | undefined,
  digits: number,
  { deviation, interval }: Pick<Measure, 'deviation' | 'interval'> = {},
): Measure {
  const parts = [
    fixed(value, digits),
    Number.isFinite(deviation) && `± ${fixed(deviation, digits)}`,
    interval && Number.isFinite(interval[0]) && `(${range(interval, digits).text})`,
  ];
  return { text: parts.filter(Boolean).join(' '), value: value ?? NaN, deviation, interval };
}

export function probability(value = NaN): Measure {
  return value < 0.0001 ? { text: '< 0.0001', value } : measure(value, 4);
}

/** An interval in a column of its own. */
export function range(interval: Interval, digits: number): Measure {
  const [low, high] = interval.map((end) => fixed(end, digits));
  return { text: Number.isNaN(interval[0]) ? '–' : `${low} to ${high}`, interval };
}

function cellText(cell: TableCell): string {
  if (typeof cell === 'object') return cell.text;
  return typeof cell === 'string' ? cell : fixed(cell, Number.isInteger(cell) ? 0 : 3);
}

export function tableText({ rows }: Pick<ResultTable, 'rows'>): TextTable {
  return rows.map((row) => row.map(cellText));
}

export const slug = (text: string, joint = '-'): string =>
  (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(joint);

/** A table as CSV. A `Measure` gets a column per number: `dice`, `dice_sd`, `dice_low`, `dice_high`. */
export function formatTableCsv({ rows: [headings, ...rows] }: Pick<ResultTable, 'rows'>): string {
  const taken = new Set<string>();
  const columns = headings.flatMap((heading, i) => {
    let name = slug(cellText(heading).replace(/ \(.*\)$|95%/g, ''), '_');
    while (taken.has(name)) name += '_';
    taken.add(name);
    const partsOf = (cell: TableCell): Cell[] =>
      typeof cell === 'object' ? [cell.value, cell.deviation, ...(cell.interval ?? [])] : [cell];
    return ['', '_sd', '_low', '_high']
      .map((ending, k) => ({ name: name + ending, cells: rows.map((row) => partsOf(row[i])[k]) }))
      .filter(({ cells }, k) => cells.some((cell) => cell !== undefined) || (k === 0 && rows.length === 0));
  });
  const records = rows.map((_, row) =>
    Object.fromEntries(columns.map(({ name, cells }) => [name, cells[row]])),
  );
  return formatTable(
    records,
    columns.map(({ name }) => name),
  );
}

/** A number as `cases.csv` and `lesions.csv` hold it. */
export const stored = (value: number | undefined): Cell => value && Number(value.toFixed(6));
