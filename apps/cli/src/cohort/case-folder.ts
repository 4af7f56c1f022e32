import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Cell } from '@tomokit/annotations';
import type { UsedModel } from '@tomokit/experiments';
import type { Finding, LabelMap, Volume } from '@tomokit/volume';

export interface CaseResult {
  /** The result as cells of cohort.csv, as a line of text, and for `--json`. */
  readonly cells: Record<string, Cell>;
  readonly summary: string;
  readonly details: object;
  readonly findings: readonly Finding[];
}

export type Content = Volume | LabelMap | Uint8Array | string;

/** What `finished.json` holds. */
interface Finished {
  readonly fingerprint: string;
  readonly threshold?: number;
  /** For the reports of `evaluate`, which sees only the results. */
  readonly model?: UsedModel;
  readonly result: CaseResult;
}

/** Written last and removed first, so it is there only beside whole results. */
export const recordFile = 'finished.json';
const recordVersion = 1;

/** Differs if any setting, voxel or position does, whatever the files' formats and dates. */
export function fingerprintOf(settings: unknown, volumes: readonly Volume[]): string {
  const hash = createHash('sha256').update(JSON.stringify(settings));
  for (const { data, ...grid } of volumes) {
    hash.update(JSON.stringify([grid, data.constructor.name]));
    // One update takes less than 2 GiB.
    for (let at = 0; at < data.length; at += 2 ** 26) hash.update(data.subarray(at, at + 2 ** 26));
  }
  return hash.digest('hex');
}

export async function readRecord(folder: string): Promise<Finished | undefined> {
  const { readText } = await import('@tomokit/volume-io/node/internal');
  const record = await readText(join(folder, recordFile))
    .then((text) => JSON.parse(text) as (Finished & { version: number }) | null)
    .catch(() => null);
  return record?.version === recordVersion ? record : undefined;
}

/** The result that an earlier run left, if it has this fingerprint and all its files. */
export async function readFinished(
  folder: string,
  files: readonly string[],
  fingerprint: string,
): Promise<Finished | undefined> {
  if (!files.every((file) => existsSync(join(folder, file)))) return undefined;
  const record = await readRecord(folder);
  return record?.fingerprint === fingerprint ? record : undefined;
}

export async function writeResults(
  folder: string,
  files: Record<string, Content>,
  finished: Finished,
): Promise<void> {
  const { writeVolume } = await import('@tomokit/volume-io/node');
  const { writeFileAtomically } = await import('@tomokit/volume/node/internal');
  const record = `${JSON.stringify({ version: recordVersion, ...finished }, null, 2)}\n`;
  for (const [name, content] of Object.entries<Content>({ ...files, [recordFile]: record })) {
    const path = join(folder, name);
    await (typeof content === 'string' || content instanceof Uint8Array
      ? writeFileAtomically(path, content)
      : writeVolume(path, content));
  }
}

export async function removeResults(folder: string, files: readonly string[]): Promise<void> {
  if (!existsSync(folder)) return;
  for (const file of [recordFile, ...files]) await rm(join(folder, file), { force: true });
  // It stays if the user keeps other files in it.
  await rmdir(folder).catch(() => {});
}
