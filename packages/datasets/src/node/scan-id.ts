import { createHash } from 'node:crypto';
import { openAsBlob } from 'node:fs';
import type { Volume } from '@tomokit/volume';
import { fileHash } from '@tomokit/volume/node/internal';
import { type ReadOptions, readVolume } from '@tomokit/volume-io/node';
import { volumeFiles } from '@tomokit/volume-io/node/internal';
import type { ScanId } from '../dataset.js';
import { boundsOf, isSameScan, sampledBytes } from '../scan-id.js';
import { isFolder } from './folders.js';
import { scanHash } from './scan-hash.js';

async function wholeFileHash(path: string | undefined): Promise<string | undefined> {
  const isWhole = path !== undefined && /\.(nii(\.gz)?|nrrd|mha)$/i.test(path) && !(await isFolder(path));
  return isWhole ? fileHash(path) : undefined;
}

async function sampleHash(path: string): Promise<string> {
  const sampled = await sampledBytes(await volumeFiles(path), (file) => openAsBlob(file));
  return createHash('sha256').update(sampled).digest('hex');
}

/** The id of a scan in memory, which was read from `path` if that is given. */
export async function scanIdOf(scan: Volume, path?: string): Promise<ScanId> {
  return { file: await wholeFileHash(path), voxels: scanHash(scan), boundsMm: boundsOf(scan) };
}

/** The cheapest id of the scan at a path: a single file is hashed without being decoded. */
export async function readScanId(path: string, options: ReadOptions = {}): Promise<ScanId> {
  const file = await wholeFileHash(path);
  return file ? { file } : scanIdOf(await readVolume(path, options));
}

/** Whether the scan at a path has this id. It is decoded only if the hashes of its files do not settle that. */
export async function hasScanId(path: string, id: ScanId, options: ReadOptions = {}): Promise<boolean> {
  if (id.sample !== undefined && id.sample === (await sampleHash(path))) return true;
  if (id.file !== undefined && id.file === (await wholeFileHash(path))) return true;
  return id.voxels !== undefined && isSameScan(id, await scanIdOf(await readVolume(path, options)));
}
