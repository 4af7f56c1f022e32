// The files in a case's folder: telling ours from the user's, and replacing ours all at once.
import { mkdir, readdir, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type LabelMap, type TaskOptions, type Volume, isTomokitError } from '@tomokit/volume';
import { tracked } from '@tomokit/volume/internal';
import {
  changedFile,
  fileHash,
  fileSystemError,
  isChangedSince,
  refusal,
  renameWhenFree,
  writeFileAtomically,
} from '@tomokit/volume/node/internal';
import { type Segment, writeVolume } from '@tomokit/volume-io/node';
import { renamed } from '@tomokit/volume-io/node/internal';
import { ifPresent } from '../folders.js';
import { type ResultRecord, type StoredRecord, formatRecord, recordFile } from './record.js';

/** A label map whose `segments` give the names to write in its file's header. */
export type NamedLabels = LabelMap & { readonly segments?: readonly Pick<Segment, 'name' | 'label'>[] };

/** A file's content. */
export type ResultFile = Volume | NamedLabels | Uint8Array | Iterable<Uint8Array> | string;

/** New files are staged here until all are complete. The record is written last, and moved last. */
const stagingIn = (folder: string): string => join(folder, '.new');

/** The names of a result's files that are still there, changed or not. It reads none of them. */
export async function presentFiles(folder: string, record: ResultRecord): Promise<string[]> {
  const present = [];
  for (const name of Object.keys(record.files)) if (await ifPresent(join(folder, name))) present.push(name);
  return present;
}

/** Which of a result's files the user has changed, and which are gone. `hashes` are those already known. */
export async function auditFiles(
  folder: string,
  record: StoredRecord,
  names: readonly string[] = Object.keys(record.files),
  hashes: Readonly<Record<string, string | undefined>> = {},
): Promise<{ edited: string[]; missing: string[] }> {
  const [edited, missing]: string[][] = [[], []];
  for (const name of names) {
    const [path, hash] = [await ifPresent(join(folder, name)), record.files[name]];
    if (!path) missing.push(name);
    else if (
      hash ? hash !== (hashes[name] ?? (await fileHash(path))) : await isChangedSince(path, record.writtenMs)
    )
      edited.push(name);
  }
  return { edited, missing };
}

/** Throws if one of these names is taken by a file that the record does not list. */
export async function refuseForeign(
  folder: string,
  names: readonly string[],
  record: ResultRecord | undefined,
): Promise<void> {
  for (const name of names) {
    const path = record?.files[name] === undefined && (await ifPresent(join(folder, name)));
    if (path) throw refusal(path, 'this is not a result listed for the case');
  }
}

/** Throws if writing files of these names would replace one that is not as tomokit wrote it. */
export async function refuseLosses(
  folder: string,
  names: readonly string[],
  record: StoredRecord | undefined,
): Promise<void> {
  await refuseForeign(folder, names, record);
  const [edited] = record ? (await auditFiles(folder, record, names)).edited : [];
  if (edited) throw changedFile(join(folder, edited));
}

/** Whether a crash came while new files were taking the place of the earlier ones. */
export const isHalfReplaced = async (folder: string): Promise<boolean> =>
  Boolean(await ifPresent(join(stagingIn(folder), recordFile)));

/** Moves the staged files into place if they are complete, and otherwise deletes them. */
export async function settleFiles(folder: string): Promise<void> {
  const staging = stagingIn(folder);
  if (!(await ifPresent(staging))) return;
  try {
    if (await isHalfReplaced(folder)) {
      const names = (await readdir(staging)).filter((name) => name !== recordFile);
      for (const name of [...names, recordFile])
        await renameWhenFree(join(staging, name), join(folder, name));
    }
    await rm(staging, { recursive: true });
  } catch (error) {
    throw fileSystemError('write', folder, error);
  }
}

/** Moves earlier files with no recorded hash to `earlier/`, if they differ: the user may have edited them. */
async function keepUnproven(folder: string, hashes: Record<string, string>, earlier?: ResultRecord) {
  for (const [name, hash] of Object.entries(hashes)) {
    const path = earlier?.files[name] === null && (await ifPresent(join(folder, name)));
    if (!path || (await fileHash(path)) === hash) continue;
    await mkdir(join(folder, 'earlier'), { recursive: true });
    await renameWhenFree(path, join(folder, 'earlier', name));
  }
}

async function stage(folder: string, name: string, content: ResultFile, { signal }: TaskOptions) {
  const path = join(stagingIn(folder), name);
  try {
    if (typeof content === 'string' || Symbol.iterator in Object(content))
      await writeFileAtomically(path, content as Uint8Array);
    else {
      const { data, segments } = (content ?? {}) as Volume & Pick<NamedLabels, 'segments'>;
      await writeVolume(path, content as Volume, {
        signal,
        segments,
        runsOnly: data instanceof Float32Array,
      });
    }
  } catch (error) {
    throw isTomokitError(error) && error.file === path ? renamed(error, join(folder, name)) : error;
  }
}

/** Writes a case's files and record, which also lists `record.files`. A failure leaves the earlier ones. */
export async function replaceFiles(
  folder: string,
  files: Readonly<Record<string, ResultFile>>,
  record: ResultRecord,
  earlier: StoredRecord | undefined,
  progress: TaskOptions,
): Promise<void> {
  const staging = stagingIn(folder);
  try {
    for await (const [, [name, content]] of tracked(Object.entries(files), 'writing results', progress))
      await stage(folder, name, content, progress);
    const hashes: Record<string, string> = {};
    for (const name of await readdir(staging)) hashes[name] = await fileHash(join(staging, name));
    await refuseLosses(folder, Object.keys(hashes), earlier);
    await keepUnproven(folder, hashes, earlier);
    await stage(folder, recordFile, formatRecord({ ...record, files: { ...record.files, ...hashes } }), {});
  } catch (error) {
    await rm(staging, { recursive: true, force: true }).catch(() => {});
    // Removes the case's folder only if it is empty.
    await rmdir(folder).catch(() => {});
    throw error;
  }
  await settleFiles(folder);
  if (earlier && earlier.path !== join(folder, recordFile)) await rm(earlier.path, { force: true });
}
