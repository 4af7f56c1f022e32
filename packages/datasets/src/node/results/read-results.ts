import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Volume, isTomokitError } from '@tomokit/volume';
import { type Path, toPath } from '@tomokit/volume/node/internal';
import { type ReadOptions, readVolume } from '@tomokit/volume-io/node';
import { isPrivatePath, pseudonymIfAny } from '@tomokit/volume-io/node/internal';
import { listFolder } from '../folders.js';
import { isSameScan } from '../../scan-id.js';
import { hasScanId, scanIdOf } from '../scan-id.js';
import { isHalfReplaced } from './case-files.js';
import { type StoredRecord, fingerprintOf, readRecord } from './record.js';
import { type ResultRow, folderKey, readTable } from './table.js';

/** A case in a folder of results. */
export interface StoredCase {
  readonly name: string;
  readonly folder: string;
  /** The status of the latest run. Unless it is `ok`, any files in the folder are from an earlier run. */
  readonly status: 'ok' | 'failed' | 'pending';
  readonly error?: string;
  /** Whether `cohort.csv` has a row for it. */
  readonly isListed: boolean;
  readonly task?: string;
  /** The scan's path, or its pseudonym if it is DICOM. */
  readonly input?: string;
  readonly trainedOn?: boolean;
  /** Absent if tomokit has finished no result in the folder. */
  readonly record?: StoredRecord;
}

async function storedCase(out: string, name: string, row?: ResultRow): Promise<StoredCase> {
  const folder = join(out, name);
  const cell = (column: string) => String(row?.[column] ?? '') || undefined;
  let [record, error]: [StoredRecord?, string?] = [undefined, cell('error')];
  let status = /^(failed|pending)$/.exec(row?.status.toLowerCase() ?? '')?.[0] ?? 'ok';
  try {
    record = await readRecord(folder);
    if (await isHalfReplaced(folder)) status = 'pending';
  } catch (failure) {
    if (!isTomokitError(failure)) throw failure;
    [status, error] = ['failed', failure.message];
  }
  return {
    ...{ name, folder, status: status as StoredCase['status'], error, record, isListed: row !== undefined },
    task: record?.task ?? cell('task'),
    input: cell('input') ?? record?.input,
    trainedOn: record?.trainedOn || /^(yes|true|1)$/i.test(cell('trained_on') ?? '') || undefined,
  };
}

/** Lists the cases that `writeResults`, `tomokit detect` or `segment` wrote in a folder, if any. */
export async function readResults(location: Path): Promise<StoredCase[]> {
  const out = toPath(location, 'the folder');
  const rows = await readTable(out);
  const cases: StoredCase[] = [];
  const seen = new Set<string>();
  for (const { name } of (await listFolder(out)).filter(({ isFolder }) => isFolder)) {
    const row = rows.get(folderKey(name));
    const found = await storedCase(out, name, row);
    if (row || found.record || found.error) cases.push(found);
    seen.add(folderKey(name));
  }
  for (const [key, { case: name, ...row }] of rows) {
    // A user's own line, such as a total, has no status.
    const isCase = /^[^./\\][^/\\]*$/.test(name) && (row.status || row.trained_on);
    if (isCase && !seen.has(key)) cases.push(await storedCase(out, name, { ...row, case: name }));
  }
  return cases;
}

/** A version 1 record only hashes the scan and the settings together, so the usual settings are tried. */
const version1Settings: Record<string, object[]> = {
  aneurysm: [{ skullStrip: true }, {}, { allTiles: true, skullStrip: true }, { skullStrip: false }],
  organs: [{ seed: 0 }, { dense: true, seed: 0 }],
};

function hasFingerprint({ task = '', model, fingerprint }: StoredRecord, scan: Volume): boolean {
  return (version1Settings[task] ?? []).some(
    (settings) =>
      fingerprintOf(fingerprintOf(['0.0.0', model?.sha256, settings], []), [scan]) === fingerprint,
  );
}

/**
 * Whether a case's results were computed from a scan, given as a volume or a path. Content decides, not the
 * name. Undefined if that cannot be told: for another tool's results, and some in format version 1.
 */
export async function isResultOf(
  { record, input }: Pick<StoredCase, 'record' | 'input'>,
  scan: Volume | Path,
  options: ReadOptions = {},
): Promise<boolean | undefined> {
  if (!record) return undefined;
  // A data set may list any one of a case's channels as its scan.
  const ids = record.scan && [record.scan, ...(record.channels ?? [])];
  if (typeof scan !== 'string' && !(scan instanceof URL)) {
    const own = ids && (await scanIdOf(scan));
    return ids ? ids.some((id) => isSameScan(id, own!)) : hasFingerprint(record, scan) || undefined;
  }
  const path = toPath(scan);
  for (const id of ids ?? []) if (await hasScanId(path, id, options)) return true;
  if (ids) return false;
  const alias = input && (await isPrivatePath(path)) && (await pseudonymIfAny(path, options));
  if (alias && input.includes(alias)) return true;
  const isSamePath = input !== undefined && resolve(input) === resolve(path);
  if (isSamePath && (await stat(path)).ctimeMs <= record.writtenMs) return true;
  return hasFingerprint(record, await readVolume(path, options)) || (isSamePath ? false : undefined);
}
