// `cohort.csv`. Only tomokit's own cells are ever changed: a user's columns and rows stay.
import { join } from 'node:path';
import { type Cell, formatTable, parseTable } from '@tomokit/annotations';
import { editTable } from '@tomokit/annotations/internal';
import { aboutFile } from '@tomokit/volume/internal';
import { refusal, writeFileAtomically } from '@tomokit/volume/node/internal';
import { readBytes, readText } from '@tomokit/volume-io/node/internal';
import { nameKey } from '../../dataset.js';
import { ifPresent, readJson } from '../folders.js';

export type ResultRow = Readonly<Record<string, Cell>> & { readonly case: string; readonly status: string };

/** A case's new row. */
export interface RowChange {
  readonly row: ResultRow;
  /** Whether the result's other cells stay. By default they are emptied. */
  readonly isPartial?: boolean;
  /** The columns of the case's earlier result, and the name that it had, if they are known. */
  readonly earlierColumns?: readonly string[];
  readonly earlierName?: string;
}

const firstColumns = ['case', 'input', 'task', 'status'];
const lastColumns = ['warnings', 'error', 'model_sha256'];
export const fixedColumns = [...firstColumns, 'trained_on', ...lastColumns];
const required = [
  ['case', 'status', 'model_sha256'],
  ['case', 'status', 'trained_on'],
];

export const tableIn = (out: string): string => join(out, 'cohort.csv');

/** Equal for names that macOS or Windows would give one folder. */
export const folderKey = (name: string): string => nameKey(name.toUpperCase()).replace(/[. ]+$/, '');

/** The writer puts an apostrophe before a name that looks like a formula. */
export const nameIn = (cell: string): string => cell.trim().replace(/^'(?=[-=+@])/, '');

/** The rows by `folderKey` of their case. Another program's table has none, unless it has a column `trained_on`. */
export async function readTable(out: string): Promise<Map<string, ResultRow>> {
  const file = await ifPresent(tableIn(out));
  const text = file ? await readText(file) : '';
  // Without its zero bytes, UTF-16 shows the column too, and is then refused.
  if (!file || !/trained.on|model.sha256/i.test(text.replaceAll('\0', ''))) return new Map();
  const { rows } = await aboutFile(file, () => parseTable(text, { required: ['case'] }));
  return new Map(
    rows.map(({ cells }) => [
      folderKey(nameIn(cells.case)),
      { status: '', ...cells, case: nameIn(cells.case) },
    ]),
  );
}

/** Throws if the folder has a `cohort.csv` that rows could not be put into. */
export async function checkTable(out: string): Promise<void> {
  const file = await ifPresent(tableIn(out));
  const text = file && (await readText(file));
  if (text === undefined || /^case,input,task,status,.*model_sha256\n/.test(text)) return;
  try {
    parseTable(text, { required });
  } catch (cause) {
    throw refusal(file!, `this is not a table of results (${(cause as Error).message})`);
  }
}

/** Records and returns all columns that results have filled here, to tell them from the user's columns. */
async function resultColumns(out: string, rows: readonly ResultRow[]): Promise<string[]> {
  const file = join(out, '.results', 'columns');
  const known = (await ifPresent(file)) ? ((await readJson(file)).columns as string[]) : [];
  const used = rows.flatMap(Object.keys).filter((column) => !fixedColumns.includes(column));
  const columns = [...new Set([...known, ...used])];
  if (columns.length > known.length) await writeFileAtomically(file, JSON.stringify({ version: 1, columns }));
  return columns;
}

/** Rewrites the table once, with all of these changes. */
export async function updateTable(out: string, changes: readonly RowChange[]): Promise<void> {
  if (changes.length === 0) return;
  const file = tableIn(out);
  const rows = changes.map(({ row }) => row);
  const own = [...fixedColumns, ...(await resultColumns(out, rows))];
  const edits = changes.map(({ row, isPartial, earlierColumns = [], earlierName = row.case }) => ({
    key: earlierName,
    cells: row,
    emptied: isPartial ? [] : [...own, ...earlierColumns],
  }));
  const isNew = !(await ifPresent(file));
  const text = isNew ? formatTable([], [...firstColumns, ...lastColumns]) : await readText(file);
  const keyOf = (cell: string) => folderKey(nameIn(cell));
  const edited = await aboutFile(file, () =>
    editTable(text, edits, { key: 'case', keyOf, newColumnsBefore: lastColumns[0] }),
  );
  // Spreadsheets need the byte order mark to keep showing accents.
  const isMarked = !isNew && (await readBytes(file))[0] >= 0xef;
  await writeFileAtomically(file, isMarked ? `\uFEFF${edited}` : edited);
}
