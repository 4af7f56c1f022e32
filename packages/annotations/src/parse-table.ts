import { TomokitError } from '@tomokit/volume';
// This build needs no Node module, so it runs anywhere.
import { parse } from 'csv-parse/browser/esm/sync';

export interface TableRow {
  /** Where the row ends in the text, from 1. */
  readonly line: number;
  /** Trimmed text for every column; empty where the row has none. */
  readonly cells: Readonly<Record<string, string>>;
}

export interface Table {
  /** In lower case, with `_` between words: `X (mm)` is `x_mm`. */
  readonly columns: string[];
  readonly rows: TableRow[];
}

export interface TableOptions {
  /** The columns by which the header row is known, or several such sets of which it needs one. */
  readonly required: readonly string[] | readonly (readonly string[])[];
}

interface Line {
  readonly line: number;
  readonly values: string[];
}

const separators = [',', ';', '\t', '|'];
/** The header is sought this far, so that a long file of another kind is refused at once. */
const lastHeaderLine = 100;

const columnName = (cell: string): string => (cell.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join('_');

export function lineError(line: number, message: string): TomokitError {
  return new TomokitError('bad-input', `line ${line}: ${message}`);
}

/** The rows of a text, less empty ones and comments (a lone cell that starts with `#`). */
export function splitLines(text: string, delimiter: string, lastLine?: number): Line[] {
  if (text.includes('\0')) {
    throw new TomokitError(
      'bad-input',
      'this is not UTF-8 text (it may be UTF-16 or a workbook); save it as "CSV UTF-8"',
    );
  }
  const lines: Line[] = [];
  try {
    parse(text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'), {
      delimiter,
      to_line: lastLine,
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
      on_record(record, context) {
        const values = record.map((value) => value.trim());
        const filled = values.filter(Boolean).length;
        if (filled > (values[0].startsWith('#') ? 1 : 0)) lines.push({ line: context.lines, values });
        return null;
      },
    });
  } catch (cause) {
    const line = (lines.at(-1)?.line ?? 0) + 1;
    throw new TomokitError('bad-input', `a quotation mark in or after line ${line} is not closed`, { cause });
  }
  return lines;
}

function tableFrom([header, ...body]: Line[]): Table {
  const names = header.values.map(columnName);
  const columns = names.filter(Boolean);
  const repeated = columns.find((name, i) => columns.indexOf(name) < i);
  if (repeated) throw lineError(header.line, `two columns are named ${repeated}; rename or remove one`);
  const rows = body
    // Files joined end to end repeat their header.
    .filter(({ values }) => values.join() !== header.values.join())
    .map(({ line, values }) => {
      if (values.slice(names.length).some(Boolean)) {
        throw lineError(
          line,
          `there are ${values.length} cells under a header of ${names.length}; put quotes round any cell that holds the separator, such as a number with a decimal comma`,
        );
      }
      const cells = names.map((name, i) => [name, values[i] ?? ''] as const).filter(([name]) => name);
      return { line, cells: Object.fromEntries(cells) };
    });
  return { columns, rows };
}

/**
 * Reads CSV as people save it: with commas, semicolons, tabs or bars, any line ending, a byte order mark,
 * titles above the header, empty rows, and column names in any order and letter case.
 */
export function parseTable(text: string, { required }: TableOptions): Table {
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
      const names = values.map(columnName);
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
