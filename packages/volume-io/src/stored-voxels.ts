import { type Finding, type TaskOptions, type VoxelArray, TomokitError, voxelCount } from '@tomokit/volume';
import { tracked, warning } from '@tomokit/volume/internal';
import type { Header, Part } from './header.js';
import { mostSkippedBytes, mostTrailingBytes } from './limits.js';
import { piecesOf } from './pieces.js';
import { reading } from './source.js';
import { storedValues, swapBytes } from './voxels.js';

const valueCount = ({ grid, layers = 1, part }: Header): number =>
  voxelCount(grid) * layers * (part?.count ?? 1);
const byteCount = (header: Header): number => valueCount(header) * header.type.Array.BYTES_PER_ELEMENT;

/** `found` is the number of bytes from the first voxel on. */
function assertLength(header: Header, found: number): void {
  const wanted = byteCount(header);
  if (found < wanted) {
    throw new TomokitError(
      'bad-input',
      `the file is truncated: it holds ${Math.max(0, found)} of its ${wanted} bytes of voxels; copy it again`,
    );
  }
  if (found > wanted + mostTrailingBytes) {
    throw new TomokitError(
      'bad-input',
      `the file holds over 1 MiB more than the ${header.grid.size.join('×')} voxels that its header declares; export the volume again`,
    );
  }
}

/** The number of inflated bytes, counted no further than `most`. */
async function plainLength(
  { storage: { source, start, compression } }: Header,
  most: number,
): Promise<number> {
  if (!compression) return Math.min(source.length - start, most);
  return reading(source.chunks(start, compression, most), (reader) => reader.advance(most));
}

async function bytesBefore(header: Header): Promise<number> {
  if (header.storage.skip >= 0) return header.storage.skip;
  const most = byteCount(header) + mostSkippedBytes;
  return Math.max(0, (await plainLength(header, most)) - byteCount(header));
}

/** Detects truncation from the file's length or gzip's size field. Inflates only if that field is off. */
export async function checkLength(header: Header): Promise<Finding[]> {
  const { source, compression, skip, coding } = header.storage;
  if (coding === 'text' || (compression && (compression !== 'gzip' || skip < 0))) return [];
  const end = (await bytesBefore(header)) + byteCount(header);
  const last = await source.read(Math.max(0, source.length - 4), 4);
  let extra = compression ? (last.reduceRight((sum, byte) => 256 * sum + byte, 0) - end) >>> 0 : Infinity;
  if (extra > mostTrailingBytes) extra = (await plainLength(header, end + mostTrailingBytes + 1)) - end;
  assertLength(header, byteCount(header) + extra);
  // A line end or two after the voxels is common.
  if (extra <= 4) return [];
  return [
    warning(
      'extra-data',
      `the file holds ${extra} bytes more than its header accounts for; if they come first, the voxels are shifted`,
    ),
  ];
}

async function allValues(header: Header, task: TaskOptions): Promise<VoxelArray> {
  const { source, start, compression, coding } = header.storage;
  const skip = await bytesBefore(header);
  if (coding === 'text') {
    const { readTextValues } = await import('./text-values.js');
    return readTextValues(source.chunks(start + skip, undefined, Infinity), header.type, valueCount(header));
  }
  const bytes = new Uint8Array(byteCount(header));
  const most = skip + bytes.length + mostTrailingBytes + 1;
  await reading(source.chunks(start, compression, most), async (reader) => {
    await reader.advance(skip);
    let found = 0;
    for await (const [, piece] of tracked(piecesOf([bytes]), 'reading voxels', task))
      found += await reader.advance(piece.length, piece);
    // Reading on to the end also makes gzip verify its checksum.
    assertLength(header, found + (await reader.advance(mostTrailingBytes + 1)));
  });
  if (coding === 'big-endian') swapBytes(bytes.buffer, header.type.Array.BYTES_PER_ELEMENT);
  return storedValues(bytes.buffer, header.type);
}

/** One of the volumes or layers that an array holds. */
export function partOfValues(all: VoxelArray, { index, count, run }: Part): VoxelArray {
  const values = all.slice(0, all.length / count);
  for (let at = 0; at < values.length; at += run)
    for (let i = 0, from = at * count + index * run; i < run; i++) values[at + i] = all[from + i];
  return values;
}

/** The values as they are stored, before any scaling. */
export async function readStoredValues(header: Header, task: TaskOptions): Promise<VoxelArray> {
  const all = await allValues(header, task);
  return header.part ? partOfValues(all, header.part) : all;
}
