import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Cell } from '@tomokit/annotations';
import { TomokitError } from '@tomokit/volume';
import { taskNames } from '../options.js';
import { folderKey } from './inputs.js';

export type CohortRow = Record<string, Cell> & { case: string; input: string; task: string; status: string };

const firstColumns = ['case', 'input', 'task', 'status'];
const lastColumns = ['warnings', 'error', 'model_sha256'];

export const tableIn = (out: string): string => join(out, 'cohort.csv');

/** The rows that earlier runs left, by `folderKey` of their case. */
export async function readCohortTable(path: string): Promise<Map<string, CohortRow>> {
  if (!existsSync(path)) return new Map();
  const { parseTable } = await import('@tomokit/annotations');
  const { readText } = await import('@tomokit/volume-io/node/internal');
  const text = await readText(path);
  let rows;
  try {
    ({ rows } = parseTable(text, { required: [...firstColumns, ...lastColumns] }));
  } catch (cause) {
    throw new TomokitError(
      'bad-argument',
      'this is not a table of results, and would be overwritten: choose another --out',
      { file: path, cause },
    );
  }
  const added = rows.find(({ cells }) => !taskNames.some((task) => task === cells.task));
  if (added) {
    const message = `line ${added.line} is not a case's result: remove it, or choose another --out`;
    throw new TomokitError('bad-argument', message, { file: path });
  }
  // The writer puts an apostrophe before a name that looks like a formula.
  return new Map(
    rows.map(({ cells }) => [folderKey(cells.case.replace(/^'(?=[-=+@])/, '')), cells as CohortRow]),
  );
}

export async function writeCohortTable(path: string, rows: readonly CohortRow[]): Promise<void> {
  const { formatTable } = await import('@tomokit/annotations');
  const { writeFileAtomically } = await import('@tomokit/volume/node/internal');
  const resultColumns = rows.flatMap(Object.keys).filter((column) => !lastColumns.includes(column));
  await writeFileAtomically(
    path,
    formatTable(rows, [...new Set([...firstColumns, ...resultColumns, ...lastColumns])]),
  );
}
