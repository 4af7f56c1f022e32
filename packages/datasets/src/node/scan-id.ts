import { type Grid, type Volume, applyAffine, perAxis } from '@tomokit/volume';
import { fileHash } from '@tomokit/volume/node/internal';
import { type ReadOptions, readVolume } from '@tomokit/volume-io/node';
import type { ScanId } from '../dataset.js';
import { isFolder } from './folders.js';
import { scanHash } from './scan-hash.js';

/** Formats store positions with different precision. */
const toleranceMm = 0.05;

async function wholeFileHash(path: string | undefined): Promise<string | undefined> {
  const isWhole = path !== undefined && /\.(nii(\.gz)?|nrrd|mha)$/i.test(path) && !(await isFolder(path));
  return isWhole ? fileHash(path) : undefined;
}

function boundsOf({ size, affine }: Grid): number[] {
  const corners = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) =>
    applyAffine(
      affine,
      perAxis((axis) => ((bits >> axis) & 1) * (size[axis] - 1)),
    ),
  );
  return [Math.min, Math.max].flatMap((pick) => perAxis((axis) => pick(...corners.map((at) => at[axis]))));
}

/** The id of a scan in memory, which was read from `path` if that is given. */
export async function scanIdOf(scan: Volume, path?: string): Promise<ScanId> {
  return { file: await wholeFileHash(path), voxels: scanHash(scan), boundsMm: boundsOf(scan) };
}

/** The least that identifies the scan at a path: a single file is not decoded. */
export async function readScanId(path: string, options: ReadOptions = {}): Promise<ScanId> {
  const file = await wholeFileHash(path);
  return file ? { file } : scanIdOf(await readVolume(path, options));
}

/** The same file, or the same values in the same place. */
export function isSameScan(a: ScanId, b: ScanId): boolean {
  if (a.file !== undefined && a.file === b.file) return true;
  const isMoved = a.boundsMm?.some((mm, i) => Math.abs(mm - (b.boundsMm?.[i] ?? mm)) > toleranceMm);
  return a.voxels !== undefined && a.voxels === b.voxels && !isMoved;
}

/** Whether the scan at a path has this id. It is decoded only if its file's hash does not settle that. */
export async function hasScanId(path: string, id: ScanId, options: ReadOptions = {}): Promise<boolean> {
  if (id.file !== undefined && id.file === (await wholeFileHash(path))) return true;
  return id.voxels !== undefined && isSameScan(id, await scanIdOf(await readVolume(path, options)));
}
