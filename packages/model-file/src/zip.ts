import { TomokitError, isTomokitError } from '@tomokit/volume';
import type { ByteSource } from './byte-source.js';
import { crc32 } from './checksum.js';

/** A file in a zip archive. A compressed one is quick to read only from front to back, a piece at a time. */
export interface ZipEntry extends ByteSource {
  /** Its path, with `/` between folders. It may be absolute or hold `..`: check it before writing there. */
  readonly name: string;
  readonly crc32: number;
  /** Yields the whole file in pieces. Throws at the end if it does not match its checksum. */
  pieces(): AsyncGenerator<Uint8Array, void>;
}

interface Listed extends Pick<ZipEntry, 'name' | 'crc32' | 'size'> {
  readonly method: number;
  readonly isEncrypted: boolean;
  readonly storedSize: number;
  readonly headerAt: number;
}

const pieceBytes = 2 ** 20;
const mostDirectoryBytes = 2 ** 25;
const signatures = { file: 0x04034b50, listed: 0x02014b50, end: 0x06054b50, end64: 0x06064b50 };

const damaged = (): TomokitError =>
  new TomokitError('bad-input', 'the archive is cut short or damaged: copy or download it again');

/** Reads the little-endian number of `length` bytes at `at`. */
const fieldsOf =
  (bytes: Uint8Array) =>
  (at: number, length: number): number => {
    if (at < 0 || at + length > bytes.length) throw damaged();
    let value = 0;
    while (length-- > 0) value = value * 256 + bytes[at + length];
    return value;
  };

async function readDirectory(source: ByteSource): Promise<Uint8Array> {
  // One read nearly always holds the directory too, which spares a compressed source a second pass.
  const tailAt = Math.max(0, source.size - pieceBytes);
  const tail = await source.read(tailAt, source.size);
  const field = fieldsOf(tail);
  let end = tail.length - 22;
  while (field(end, 4) !== signatures.end) end--;
  const end64 = end - 76;
  const [length, at] =
    end64 >= 0 && field(end64, 4) === signatures.end64
      ? [field(end64 + 40, 8), field(end64 + 48, 8)]
      : [field(end + 12, 4), field(end + 16, 4)];
  if (length > mostDirectoryBytes || at + length > source.size) throw damaged();
  return at >= tailAt ? tail.subarray(at - tailAt, at - tailAt + length) : source.read(at, at + length);
}

function* listEntries(directory: Uint8Array): Generator<Listed> {
  const field = fieldsOf(directory);
  for (let at = 0; at < directory.length;) {
    if (field(at, 4) !== signatures.listed) throw damaged();
    const nameEnd = at + 46 + field(at + 28, 2);
    const extrasEnd = nameEnd + field(at + 30, 2);
    // Zip64 stores values past 4 GiB, in this order, in the extra field of type 1.
    let extra = nameEnd;
    while (extra + 4 <= extrasEnd && field(extra, 2) !== 1) extra += 4 + field(extra + 2, 2);
    const [size, storedSize, headerAt] = [24, 20, 42].map((place) =>
      field(at + place, 4) === 0xffffffff ? field((extra += 8) - 4, 8) : field(at + place, 4),
    );
    const name = new TextDecoder().decode(directory.subarray(at + 46, nameEnd)).replaceAll('\\', '/');
    const [isEncrypted, method, crc32] = [field(at + 8, 1) % 2 === 1, field(at + 10, 2), field(at + 16, 4)];
    if (!name.endsWith('/')) yield { name, method, isEncrypted, crc32, size, storedSize, headerAt };
    at = extrasEnd + field(at + 32, 2);
  }
}

async function* inflate(stored: AsyncGenerator<Uint8Array, void>): AsyncGenerator<Uint8Array, void> {
  const compressed = new ReadableStream<BufferSource>({
    async pull(controller) {
      const { value } = await stored.next();
      if (value) controller.enqueue(value as BufferSource);
      else controller.close();
    },
  });
  const reader = compressed.pipeThrough(new DecompressionStream('deflate-raw')).getReader();
  try {
    for (let next; !(next = await reader.read()).done;) yield next.value;
  } catch (error) {
    throw isTomokitError(error) ? error : damaged();
  } finally {
    await reader.cancel().catch(() => {});
  }
}

/** Reads from a stream, which starts again whenever a read goes back. */
function seekable(start: () => AsyncGenerator<Uint8Array, void>): ByteSource['read'] {
  let stream: AsyncGenerator<Uint8Array, void> | undefined;
  let piece: Uint8Array = new Uint8Array();
  let pieceAt = 0;
  async function read(from: number, to: number): Promise<Uint8Array> {
    if (!stream || from < pieceAt) {
      await stream?.return();
      [stream, piece, pieceAt] = [start(), new Uint8Array(), 0];
    }
    const bytes = new Uint8Array(to - from);
    for (;;) {
      const skip = Math.max(0, from - pieceAt);
      if (skip < piece.length) bytes.set(piece.subarray(skip, to - pieceAt), pieceAt + skip - from);
      if (pieceAt + piece.length >= to) return bytes;
      const { value } = await stream.next();
      if (!value) throw damaged();
      [pieceAt, piece] = [pieceAt + piece.length, value];
    }
  }
  let last: Promise<unknown> = Promise.resolve();
  return (from, to) => (last = last.catch(() => {}).then(() => read(from, to))) as Promise<Uint8Array>;
}

function openEntry(source: ByteSource, listed: Listed): ZipEntry {
  const { name, size, storedSize, method, headerAt } = listed;
  // Deflate cannot shrink data further than this.
  if (headerAt + 30 + storedSize > source.size || size > (method === 8 ? 1032 * storedSize : Infinity))
    throw damaged();

  async function findData(): Promise<number> {
    if (listed.isEncrypted || (method !== 0 && method !== 8)) {
      const cause = listed.isEncrypted ? 'has a password' : 'is compressed in an unusual way';
      throw new TomokitError('unsupported', `the archive ${cause}: unpack it, and give the folder`);
    }
    const field = fieldsOf(await source.read(headerAt, headerAt + 30));
    const at = headerAt + 30 + field(26, 2) + field(28, 2);
    const isSound = field(0, 4) === signatures.file && (method === 8 || size === storedSize);
    if (!isSound || at + storedSize > source.size) throw damaged();
    return at;
  }
  let dataAt: Promise<number> | undefined;
  async function readStored(start: number, end: number): Promise<Uint8Array> {
    const at = await (dataAt ??= findData());
    return source.read(at + start, at + end);
  }
  async function* stored(): AsyncGenerator<Uint8Array, void> {
    for (let at = 0; at < storedSize; at += pieceBytes)
      yield await readStored(at, Math.min(storedSize, at + pieceBytes));
  }
  const unpacked = () => (method === 0 ? stored() : inflate(stored()));
  async function* pieces(): AsyncGenerator<Uint8Array, void> {
    let [sum, left] = [0, size];
    for await (const piece of unpacked()) {
      if ((left -= piece.length) < 0) throw damaged();
      sum = crc32(piece, sum);
      yield piece;
    }
    if (left > 0 || sum !== listed.crc32) throw damaged();
  }
  return { name, size, crc32: listed.crc32, read: method === 0 ? readStored : seekable(unpacked), pieces };
}

/** Lists the files of a zip archive of any size, and reads none of them. */
export async function openZip(source: ByteSource): Promise<ZipEntry[]> {
  return Array.from(listEntries(await readDirectory(source)), (listed) => openEntry(source, listed));
}
