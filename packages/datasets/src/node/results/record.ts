// A case's `finished.json`: what its results came from, and which files they are.
import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Cell } from '@tomokit/annotations';
import { type Finding, TomokitError, type Volume } from '@tomokit/volume';
import { type ScanId, nameKey } from '../../dataset.js';
import { ifPresent, readJson } from '../folders.js';

/** A case's result in three forms: cells of `cohort.csv`, a line of text, and details for `--json`. */
export interface CaseReport {
  readonly cells: Readonly<Record<string, Cell>>;
  readonly summary: string;
  readonly details: object;
  readonly findings: readonly Finding[];
}

/** A case's `finished.json`: the scan, model and settings behind its results, and the hashes of its files. */
export interface ResultRecord {
  readonly task?: string;
  /** The scan's path, or its pseudonym if it is DICOM. */
  readonly input?: string;
  /** The scan's hashes. Absent in the command line's version 1 records. */
  readonly scan?: ScanId;
  /** The hashes of every channel in order, if the model takes several. */
  readonly channels?: readonly ScanId[];
  /** The channels' names, and their paths unless they are one file or DICOM. */
  readonly channelNames?: readonly string[];
  readonly channelFiles?: readonly string[];
  /** A model without weights has no hash. */
  readonly model?: { readonly sha256?: string; readonly card: object };
  /** Whether the model was trained on this scan. Absent if it does not list its training scans. */
  readonly trainedOn?: boolean;
  /** A hash of the scan, the model and every setting except the threshold. */
  readonly fingerprint?: string;
  /** A hash of the scan's DICOM headers that were copied into the DICOM results. */
  readonly dicomSource?: string;
  readonly threshold?: number;
  readonly result?: CaseReport;
  /** The SHA-256 of each file, by name. Version 1 kept none. */
  readonly files: Readonly<Record<string, string | null>>;
}

/** A record as read from disk, with its path and time. */
export interface StoredRecord extends ResultRecord {
  readonly path: string;
  /** No file of the result was written after this. */
  readonly writtenMs: number;
}

export const recordFile = 'finished.json';
const version = 2;

export const formatRecord = (record: ResultRecord): string =>
  `${JSON.stringify({ version, ...record }, null, 2)}\n`;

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

const unhashed = (names: readonly string[]) => Object.fromEntries(names.map((name) => [name, null]));

const version1Files = {
  aneurysm: ['detections.csv', 'detections.mrk.json', 'result.txt', 'probability.nii.gz', 'searched.nii.gz'],
  organs: ['labels.nii.gz', 'labels.json', 'volumes.csv'],
};

/** Version 1 is the command line's `finished.json`, or the library's `.results/CASE.json`. */
function migrated(stored: Readonly<Record<string, unknown>>): ResultRecord {
  if (stored.version === version) return stored as unknown as ResultRecord;
  if (stored.version !== 1) throw new RangeError('unknown version');
  const { model, fingerprint, threshold, result } = stored as Partial<ResultRecord>;
  if (!result) {
    const files = (stored.files as string[]).map((file) => basename(file));
    return { model, scan: { voxels: stored.scan as string }, files: unhashed(files) };
  }
  const task = 'detections' in result.details ? 'aneurysm' : 'organs';
  const { trained_on: trained } = result.cells;
  const trainedOn = trained === undefined ? undefined : trained === 'yes';
  const files = unhashed([...version1Files[task], 'overview.png']);
  return { task, model, trainedOn, fingerprint, threshold, result, files };
}

/** The record in a case's folder, if it has one. */
export async function readRecord(folder: string): Promise<StoredRecord | undefined> {
  const out = dirname(folder);
  const own = await ifPresent(join(folder, recordFile));
  const path = own ?? (await ifPresent(join(out, '.results', `${nameKey(basename(folder))}.json`)));
  if (!path) return undefined;
  try {
    const record = migrated(await readJson(path));
    if (Object.keys(record.files).some((name) => name !== basename(name))) throw new RangeError('a path');
    // The library wrote version 1 before the files, and its table after them.
    const last = own ?? (await ifPresent(join(out, 'cohort.csv'))) ?? path;
    return { ...record, path, writtenMs: (await stat(last)).mtimeMs };
  } catch (cause) {
    const message = "this record is damaged, or a newer tomokit wrote it: move the case's folder away";
    throw new TomokitError('bad-argument', message, { file: path, cause });
  }
}
