import { TomokitError } from '@tomokit/volume';
import { ByteReader } from './byte-reader.js';

export type Compression = 'gzip' | 'deflate' | 'deflate-raw' | 'bzip2';

/** A file, on disk or in memory. */
export interface Source {
  /** Its path or name; empty if it has none. */
  readonly name: string;
  readonly length: number;
  /** Up to `length` bytes as they are stored. */
  read(start: number, length: number): Promise<Uint8Array>;
  /** The bytes from `start` on, inflated on demand. The caller takes at most `mostBytes`. */
  chunks(start: number, compression: Compression | undefined, mostBytes: number): AsyncIterable<Uint8Array>;
  /** A file in this one's folder, if it is there. */
  beside(name: string): Promise<Source | undefined>;
}

export const fileName = (path: string): string => path.slice(path.search(/[^/\\]*$/));

export async function gzipIfSo(source: Source, start = 0): Promise<'gzip' | undefined> {
  const [first, second] = await source.read(start, 2);
  return first === 0x1f && second === 0x8b ? 'gzip' : undefined;
}

/** Runs `work` on a stream of chunks, and closes the stream. */
export async function reading<T>(
  chunks: AsyncIterable<Uint8Array>,
  work: (reader: ByteReader) => Promise<T>,
): Promise<T> {
  const reader = new ByteReader(chunks);
  try {
    return await work(reader);
  } finally {
    await reader.close();
  }
}

/** Up to `length` inflated bytes from `start` on. */
export function peek(
  source: Source,
  start: number,
  compression: Compression | undefined,
  length: number,
): Promise<Uint8Array> {
  if (!compression) return source.read(start, length);
  const bytes = new Uint8Array(length);
  return reading(source.chunks(start, compression, length), async (reader) =>
    bytes.subarray(0, await reader.advance(length, bytes)),
  );
}

/** The file of a detached header's voxels: the first of `names` that is there. */
export async function dataFile(header: Source, ...names: string[]): Promise<Source> {
  for (const name of names) {
    const found = await header.beside(name);
    if (found) return found;
  }
  throw new TomokitError(
    'bad-input',
    `this is only a header, and the file of its voxels, ${quoted(names[0])}, is missing; keep the two in one folder`,
  );
}

/** Quotes text from a header for a message, cut to 80 characters and without control characters. */
export const quoted = (text: string): string => `"${text.slice(0, 80).replace(/\p{C}/gu, '?')}"`;

export function damagedCompressionError(cause: unknown): TomokitError {
  return new TomokitError('bad-input', 'the compressed data is truncated or damaged; copy the file again', {
    cause,
  });
}
