import { TomokitError } from '@tomokit/volume';
import { checkText } from '@tomokit/volume/internal';
import Papa from 'papaparse';

export interface Line {
  /** The line number on which the row ends, from 1. */
  readonly line: number;
  readonly values: string[];
}

const mostLines = 2 ** 20;

export function lineError(line: number, message: string): TomokitError {
  return new TomokitError('bad-input', `line ${line}: ${message}`);
}

/** Without a byte order mark, and with `\n` between lines. */
export function plainText(text: string): string {
  checkText(text);
  // Slicer may leave a stray carriage return before the two cells that it appends to a point's row.
  if (!text.includes('\0')) return text.replace(/^\uFEFF|\r(?=,[0-3],[01]$)/gm, '').replace(/\r\n?/g, '\n');
  throw new TomokitError(
    'bad-input',
    'this is not UTF-8 text (it may be UTF-16 or a workbook); save it as "CSV UTF-8"',
  );
}

/** Repairs hand-typed quoting: spaces before a quoted cell, and cells that only start with a quote. */
function strictQuotes(text: string, separator: string): string {
  const cell = new RegExp(`(?<=^|[${separator}]) *((?:"[^"]*"){1,999})([^${separator}\\n]*)`, 'gm');
  return text.replace(cell, (whole, quoted: string, rest: string) => {
    if (rest.trim() === '') return quoted;
    return quoted.includes('\n') ? whole : `"${whole.replaceAll('"', '""')}"`;
  });
}

/** The rows of a text, less empty ones and comments (a lone cell that starts with `#`). */
export function splitLines(text: string, separator: string, lastLine = Infinity): Line[] {
  const lines: Line[] = [];
  let line = 0;
  Papa.parse<string[]>(strictQuotes(plainText(text), separator), {
    delimiter: separator,
    newline: '\n',
    fastMode: false,
    step({ data, errors }, parser) {
      if (errors.length > 0) throw lineError(line + 1, 'a quotation mark is not closed');
      line++;
      for (const value of data) if (value.includes('\n')) line += value.split('\n').length - 1;
      if (line > mostLines) {
        throw new TomokitError('too-large', `this is past the limit of ${mostLines} lines for a table`);
      }
      const values = data.map((value) => value.trim());
      if (values.filter(Boolean).length > (values[0].startsWith('#') ? 1 : 0)) lines.push({ line, values });
      if (line >= lastLine) parser.abort();
    },
  });
  return lines;
}
