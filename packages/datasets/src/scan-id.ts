// How results, scores and readings name their scan, in Node and in a browser.
import { parseJson } from '@tomokit/annotations/internal';
import { type Grid, TomokitError } from '@tomokit/volume';
import { reach } from '@tomokit/volume/internal';
import type { ScanId } from './dataset.js';

/** Formats store positions with different precision. */
const toleranceMm = 0.05;

export function boundsOf({ size, affine }: Grid): number[] {
  const ranges = reach(size, affine);
  return [0, 1].flatMap((end) => ranges.map((range) => range[end]));
}

/** The same file, or the same values in the same place. */
export function isSameScan(a: ScanId, b: ScanId): boolean {
  if (a.file !== undefined && a.file === b.file) return true;
  const isMoved = a.boundsMm?.some((mm, i) => Math.abs(mm - (b.boundsMm?.[i] ?? mm)) > toleranceMm);
  return a.voxels !== undefined && a.voxels === b.voxels && !isMoved;
}

const [blockBytes, mostBlocks, mostFiles] = [4096, 32, 3];

/** At most `most` of the whole numbers up to `last`, evenly spread from the first to the last. */
function spread(last: number, most: number): number[] {
  const length = Math.min(most, last + 1);
  return Array.from({ length }, (_, i) => Math.round((i * last) / Math.max(1, length - 1)));
}

/** The lengths of a scan's files, and a little of their content. Readings record its hash, so it must never change. */
export async function sampledBytes<File>(
  files: readonly File[],
  open: (file: File) => Blob | Promise<Blob>,
): Promise<Uint8Array> {
  const parts: (string | Blob)[] = [`${files.length}`];
  for (const index of spread(files.length - 1, mostFiles)) {
    const file = await open(files[index]);
    const blocks = spread(Math.ceil(file.size / blockBytes) - 1, mostBlocks);
    parts.push(` ${file.size} `, ...blocks.map((at) => file.slice(at * blockBytes, (at + 1) * blockBytes)));
  }
  return new Uint8Array(await new Blob(parts).arrayBuffer());
}

const field = 'tomokitScan';

/** The scan that a `.mrk.json` or `.verdicts.json` file names, if it names one. */
export function scanOfSaved(text: string): ScanId | undefined {
  const found = parseJson(text)[field];
  if (found === undefined) return undefined;
  const { voxels, boundsMm } = { ...(found as Record<string, unknown>) };
  const isPlaced = Array.isArray(boundsMm) && boundsMm.length === 6 && boundsMm.every(Number.isFinite);
  if (typeof voxels === 'string' && isPlaced) return found as ScanId;
  throw new TomokitError('bad-input', `its "${field}" field, which says what scan it is of, is damaged`);
}

/** The text of such a file, naming this scan. */
export const savedForScan = (text: string, scan: ScanId): string =>
  `${JSON.stringify({ ...parseJson(text), [field]: scan }, null, 2)}\n`;
