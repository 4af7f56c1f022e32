import { TomokitError } from '@tomokit/volume';
import { checkList, checkOptions } from '@tomokit/volume/internal';
import { type Line, lineError, splitLines } from './split-lines.js';

/** One row under a table's header. */
export interface TableRow {
  /** The line number on which the row ends, from 1. */
  readonly line: number;
  /** Trimmed text for every column; empty where the row has none. */
  readonly cells: Readonly<Record<string, string>>;
}

/** A CSV table, as text by column name. */
export interface Table {
  /** In lower case, with `_` between words: `X (mm)` is `x_mm`. */
  readonly columns: string[];
  readonly rows: TableRow[];
}

/** How a table's header is found. */
export interface TableOptions {
  /** The columns that identify the header row, or several alternative sets of them. */
  readonly required: readonly string[] | readonly (readonly string[])[];
}

export const separators = [',', ';', '\t', '|'];
/** The header is sought this far, so that a long file of another kind is refused at once. */
const lastHeaderLine = 100;
const mostColumns = 2 ** 14;
const mostCells = 2 ** 23;

export const columnName = (cell: string): string =>
  (cell.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join('_');

function tableFrom([header, ...body]: Line[]): Table {
  const names = header.values.map(columnName);
  const columns = names.filter(Boolean);
  if (columns.length > mostColumns || columns.length * body.length > mostCells) {
    const limits = `${mostColumns} columns or ${mostCells} cells`;
    throw new TomokitError('too-large', `this is past the limit of ${limits} for a table`);
  }
  const places = names.flatMap((name, i) => (name ? [i] : []));
  const repeated = columns.toSorted().find((name, i, sorted) => name === sorted[i + 1]);
  if (repeated) throw lineError(header.line, `two columns are named ${repeated}; rename or remove one`);
  const rows = body
    // Files joined end to end repeat their header.
    .filter(({ values }) => places.some((i) => values[i] !== header.values[i]))
    .map(({ line, values }) => {
      if (values.slice(names.length).some(Boolean)) {
        throw lineError(
          line,
          `there are ${values.length} cells under a header of ${names.length}; put quotes round any cell that holds the separator, such as a number with a decimal comma`,
        );
      }
      const cells: Record<string, string> = {};
      for (const i of places) cells[names[i]] = values[i] ?? '';
      return { line, cells };
    });
  return { columns, rows };
}

/**
 * Reads CSV as people save it: with commas, semicolons, tabs or bars, any line ending, a byte order mark,
 * titles above the header, empty rows, and column names in any order and letter case.
 */
export function parseTable(text: string, options: TableOptions): Table {
  checkOptions(options, "{ required: ['case'] }");
  const { required } = options;
  checkList(required, 'the required columns');
  const choices = (typeof required[0] === 'string' ? [required] : required) as readonly (readonly string[])[];
  let failure: TomokitError | undefined;
  let nearest = { found: 0, missing: [] as string[] };
  for (const separator of separators) {
    let lines: Line[];
    try {
      lines = splitLines(text, separator, lastHeaderLine);
    } catch (error) {
      // Quotes pair up differently under the wrong separator, so this counts only if none fits.
      failure ??= error as TomokitError;
      continue;
    }
    for (const [index, { values }] of lines.entries()) {
      const names = values.slice(0, mostColumns).map(columnName);
      for (const choice of choices) {
        const missing = choice.filter((name) => !names.includes(name));
        if (missing.length === 0) return tableFrom(splitLines(text, separator).slice(index));
        if (choice.length - missing.length > nearest.found)
          nearest = { found: choice.length - missing.length, missing };
      }
    }
  }
  if (failure && nearest.found === 0) throw failure;
  const fault = nearest.found
    ? `the header lacks ${nearest.missing.join(', ')}`
    : text.trim()
      ? 'no header row was found'
      : 'the file is empty';
  const wanted = choices.map((choice) => choice.join(', ')).join('; or ');
  throw new TomokitError('bad-input', `${fault}; a CSV table with these columns is needed: ${wanted}`);
}
