import type { TableRow } from './parse-table.js';
import { lineError } from './split-lines.js';

const decimal = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/**
 * Parses the given columns of every row as finite numbers. A comma is a decimal mark, unless any of these
 * cells has a decimal point: the comma might then separate thousands, and is refused.
 */
export function numbersIn(rows: readonly TableRow[], columns: readonly string[]): number[][] {
  const usesPoints = rows.some(({ cells }) => columns.some((column) => cells[column].includes('.')));
  return rows.map(({ line, cells }) =>
    columns.map((column) => {
      const cell = cells[column];
      const plain = (usesPoints ? cell : cell.replace(',', '.')).replace(/[−–]/g, '-');
      if (decimal.test(plain) && Number.isFinite(+plain)) return +plain;
      if (cell === '') throw lineError(line, `${column} is empty, but must be a number`);
      const fix = cell.includes(',')
        ? 'use one decimal mark throughout, and no thousands separator'
        : 'write a plain number';
      throw lineError(line, `${column} is ${JSON.stringify(cell.slice(0, 24))}; ${fix}`);
    }),
  );
}

/** To a tenth of a micrometre, which keeps files legible. */
export const roundedMm = (value: number): number => Number(value.toFixed(4));
