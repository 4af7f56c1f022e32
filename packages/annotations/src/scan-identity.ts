import { type Grid, TomokitError, type Vec3, isSameGrid } from '@tomokit/volume';
import { type Fields, parseJson } from './markups.js';

/** Which scan a reading or a file of verdicts was made on. */
export interface ScanIdentity {
  /** Its `scanHash`. */
  readonly sha256: string;
  /** In its closest RAS order. With a mended header, the same voxels lie elsewhere. */
  readonly size: Vec3;
  readonly affine: readonly number[];
  /** SHA-256 of `sampledBytes`, by which unchanged files are known without decoding them. */
  readonly sample: string;
}

const field = 'tomokitScan';

const areNumbers = (list: unknown, length: number): boolean =>
  Array.isArray(list) && list.length === length && list.every(Number.isFinite);

/** The scan that a `.mrk.json` or `.verdicts.json` file names, if it names one. */
export function scanOfSaved(text: string): ScanIdentity | undefined {
  const found = parseJson(text)[field];
  if (found === undefined) return undefined;
  const { sha256, size, affine } = { ...(found as Fields) };
  if (typeof sha256 === 'string' && areNumbers(size, 3) && areNumbers(affine, 16))
    return found as ScanIdentity;
  throw new TomokitError('bad-input', `its "${field}" field, which says what scan it is of, is damaged`);
}

/** The text of such a file, naming this scan. */
export const savedForScan = (text: string, scan: ScanIdentity): string =>
  `${JSON.stringify({ ...parseJson(text), [field]: scan }, null, 2)}\n`;

type Content = Omit<ScanIdentity, 'sample'>;

const gridOf = ({ size, affine }: Content): Grid => ({ size, affine: Float64Array.from(affine) });

/** Whether two have the same values in the same place, whatever their files. */
export const isSameScan = (a: Content, b: Content): boolean =>
  a.sha256 === b.sha256 && isSameGrid(gridOf(a), gridOf(b));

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
