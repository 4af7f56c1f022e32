// Writes one row of `cohort.csv` per call. Rereading the table each time would take quadratic time.
import { open, readFile, readdir, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { formatTable } from '@tomokit/annotations';
import { fileSystemError } from '@tomokit/volume/node/internal';
import {
  type RowChange,
  checkTable,
  fixedColumns,
  folderKey,
  nameIn,
  tableIn,
  updateTable,
} from './table.js';

/** A folder of results, as this process last saw it. */
interface Seen {
  readonly stamp: string;
  readonly size: number;
  /** Empty unless the table is laid out as tomokit writes it. */
  readonly columns: readonly string[];
  /** The byte range of each case's line, by `folderKey`. A multi-line or repeated row has no length. */
  readonly lines: Map<string, { at: number; length?: number }>;
  /** The folder's entries, keyed both by `folderKey` and by `/` plus the exact name. */
  readonly names: Map<string, string>;
}

const seen = new Map<string, Seen>();
const mostFolders = 16;

async function stampOf(file: string): Promise<string> {
  const found = await stat(file, { bigint: true }).catch(() => undefined);
  return [found?.ino, found?.size, found?.mtimeNs, found?.ctimeNs].join();
}

async function look(out: string): Promise<Seen> {
  const stamp = await stampOf(tableIn(out));
  await checkTable(out);
  const bytes = await readFile(tableIn(out)).catch(() => Buffer.alloc(0));
  const [heading, ...rest] = bytes.toString().split('\n');
  const isPlain = heading.startsWith('case,') && rest.pop() === '' && !bytes.includes('\r');
  const lines: Seen['lines'] = new Map();
  let at = Buffer.byteLength(heading) + 1;
  for (const line of rest) {
    const [, quoted, bare] = /^ *(?:"(.*?)" *,|([^,]*))/.exec(line)!;
    const [key, length] = [folderKey(nameIn(quoted ?? bare)), Buffer.byteLength(line) + 1];
    lines.set(key, { at, length: line.split('"').length % 2 === 1 && !lines.has(key) ? length : undefined });
    at += length;
  }
  const entries = await readdir(out);
  const names = new Map([
    ...entries.map((name) => [folderKey(name), name] as const),
    ...entries.map((name) => [`/${name}`, name] as const),
  ]);
  return { stamp, size: bytes.length, columns: isPlain ? heading.split(',') : [], lines, names };
}

async function writeAt(file: string, line: Buffer, at: number, size: number): Promise<void> {
  let handle;
  try {
    handle = await open(file, 'r+');
    for (let done = 0; done < line.length;)
      done += (await handle.write(line, done, undefined, at + done)).bytesWritten;
  } catch (error) {
    // A full disk must not leave half a row.
    await handle?.truncate(size).catch(() => {});
    throw fileSystemError('write', file, error);
  } finally {
    await handle?.close();
  }
}

/**
 * Opens a case's row in a locked folder. `name` is spelt as its existing folder is. `put` writes just that
 * row if no other has to move: at the end, or over its own line if that is equally long.
 */
export async function openRow(
  out: string,
  wanted: string,
): Promise<{ name: string; put(change: RowChange): Promise<void> }> {
  const [file, key] = [resolve(tableIn(out)), folderKey(wanted)];
  const earlier = seen.get(file);
  const table = earlier?.stamp === (await stampOf(file)) ? earlier : await look(out);
  // The cached table is valid again only once the row is written.
  seen.delete(file);
  const { columns, lines, names, size } = table;
  const name =
    names.get(`/${wanted}`) ?? (names.get(key)?.length === wanted.length ? names.get(key)! : wanted);

  async function put(change: RowChange): Promise<void> {
    const text = formatTable([change.row], columns);
    const line = Buffer.from(text.slice(text.indexOf('\n') + 1));
    const own = lines.get(key);
    const isFree =
      !own || (own.length === line.length && columns.every((column) => fixedColumns.includes(column)));
    if (!isFree || Object.keys(change.row).some((column) => !columns.includes(column)))
      return updateTable(out, [change]);
    await writeAt(file, line, own?.at ?? size, size);
    lines.set(key, own ?? { at: size, length: line.length });
    names.set(key, name).set(`/${name}`, name);
    if (seen.size === mostFolders) seen.clear();
    seen.set(file, { ...table, stamp: await stampOf(file), size: own ? size : size + line.length });
  }
  return { name, put };
}
