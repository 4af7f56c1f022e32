// What `writeResults` knows of a case's earlier results, so that it replaces nothing else.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { readText } from '@tomokit/volume-io/node/internal';
import { nameKey } from '../dataset.js';

interface ResultRecord {
  readonly version: 1;
  /** As in the command line's `finished.json`. A model without weights has no hash. */
  readonly model: { readonly sha256?: string; readonly card: object };
  /** Its `scanHash`. */
  readonly scan: string;
  /** From the folder of results. */
  readonly files: readonly string[];
}

export const resultRecordPath = (folder: string, name: string): string =>
  join(folder, '.results', `${nameKey(name)}.json`);

const refusal = (file: string, problem: string): TomokitError =>
  new TomokitError('bad-argument', `${problem}: remove it, or choose another folder`, { file });

async function readRecord(path: string): Promise<ResultRecord | undefined> {
  if (!existsSync(path)) return undefined;
  const record = await readText(path)
    .then((text) => JSON.parse(text) as ResultRecord | null)
    .catch(() => undefined);
  if (record?.version === 1 && Array.isArray(record.files)) return record;
  throw refusal(path, 'this record is damaged, or a newer tomokit wrote it');
}

/**
 * Throws if these files would replace another scan's or the user's own, or lie beside another model's.
 * Gives the function that records them.
 */
export async function claimResults(
  folder: string,
  name: string,
  { model, scan, files }: Omit<ResultRecord, 'version'>,
): Promise<() => Promise<void>> {
  const path = resultRecordPath(folder, name);
  const earlier = await readRecord(path);
  const isPresent = (file: string): boolean => existsSync(join(folder, file));
  const kept = earlier?.files.filter(isPresent) ?? [];
  const refuse = (file: string | undefined, problem: string): void => {
    if (file !== undefined) throw refusal(join(folder, file), problem);
  };
  // A data set's own labels may have the name of a result.
  const foreign = files.find((file) => isPresent(file) && !kept.includes(file));
  refuse(foreign, 'this is not a result listed for the case');
  if (earlier?.scan !== scan) refuse(kept.at(0), 'this is a result for another scan');
  const stale = kept.find((file) => !files.includes(file));
  if (JSON.stringify(earlier?.model) !== JSON.stringify(model))
    refuse(stale, "this is another model's result, and would be left beside the new ones");
  const record: ResultRecord = { version: 1, model, scan, files: [...new Set([...kept, ...files])] };
  return () => writeFileAtomically(path, JSON.stringify(record));
}
