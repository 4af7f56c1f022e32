// The key: a private CSV file that maps pseudonyms to paths. It is kept outside the folder that is shared.
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { readText, resolveAsStored } from './files.js';

const columns = ['pseudonym', 'path'];

/** The key's path, for a results folder or for a manifest's path without its extension. */
export const keyFileOf = (shared: string): string => `${resolve(shared)}-PRIVATE-key.csv`;

/** The key's rows, header first and with any added columns, and the indices of our two columns. */
async function readRows(file: string): Promise<{ rows: string[][]; places: number[] }> {
  const { default: Papa } = await import('papaparse');
  const { data: rows } = existsSync(file)
    ? Papa.parse<string[]>((await readText(file)).replace(/\r\n?/g, '\n'), { skipEmptyLines: 'greedy' })
    : { data: [columns] };
  const header = (rows[0] ?? []).map((cell) => cell.trim().toLowerCase());
  const places = columns.map((column) => header.indexOf(column));
  if (!places.includes(-1)) return { rows, places };
  throw new TomokitError('bad-input', 'the first line of a key must name the columns pseudonym and path', {
    file,
  });
}

/** Absolute paths by pseudonym. Empty if the key file does not exist. */
export async function readKey(file: string): Promise<Map<string, string>> {
  const { rows, places } = await readRows(file);
  const pairs = rows.slice(1).map((row) => places.map((place) => row[place]?.trim() ?? ''));
  return new Map(pairs.map(([pseudonym, path]) => [pseudonym, resolveAsStored(dirname(file), path)]));
}

/** Sets these pseudonyms' paths, which are absolute or start with a dot, and keeps all else. */
export async function updateKey(file: string, paths: ReadonlyMap<string, string>): Promise<void> {
  if (paths.size === 0) return;
  const { default: Papa } = await import('papaparse');
  const { rows, places } = await readRows(file);
  const byPseudonym = new Map(rows.map((row) => [row[places[0]]?.trim(), row]));
  const changes = [...paths].filter(([pseudonym, path]) => byPseudonym.get(pseudonym)?.[places[1]] !== path);
  for (const [pseudonym, path] of changes) {
    const row = byPseudonym.get(pseudonym) ?? rows[rows.push(rows[0].map(() => '')) - 1];
    [row[places[0]], row[places[1]]] = [pseudonym, path];
  }
  if (changes.length === 0) return;
  // Spreadsheets need the byte order mark to show accents.
  await writeFileAtomically(file, `\uFEFF${Papa.unparse(rows, { newline: '\n', quotes: true })}\n`);
}
