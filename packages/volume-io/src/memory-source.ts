import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { type Compression, type Source, damagedCompressionError, fileName } from './source.js';

/** A file's content. */
export type Bytes = Uint8Array | ArrayBuffer;

/** Small, because a browser inflates each input piece in full, and it can grow a thousandfold. */
const pieceBytes = 2 ** 15;

async function* plainChunks(
  bytes: Uint8Array,
  compression?: Compression,
): AsyncGenerator<Uint8Array, void, void> {
  if (!compression) return yield bytes;
  if (compression === 'bzip2') {
    throw new TomokitError('unsupported', 'bzip2 is read only from files, by @tomokit/volume-io/node');
  }
  let start = 0;
  const pieces = new ReadableStream<BufferSource>({
    pull(controller) {
      if (start < bytes.length)
        controller.enqueue(new Uint8Array(bytes.subarray(start, (start += pieceBytes))));
      else controller.close();
    },
  });
  const reader = pieces.pipeThrough(new DecompressionStream(compression)).getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } catch (error) {
    throw damagedCompressionError(error);
  } finally {
    // A stream that has failed rejects this with the error that was thrown above.
    await reader.cancel().catch(() => {});
  }
}

/** A source over bytes in memory. `data` is used as the voxel file, whatever name the header gives it. */
export function memorySource(content: Bytes, name = '', data?: Bytes): Source {
  if (content?.byteLength === undefined) {
    throw wrongArgument(content, "a file's bytes", 'a Uint8Array or an ArrayBuffer', {
      path: 'for a path, use readVolume of @tomokit/volume-io/node',
    });
  }
  const bytes = ArrayBuffer.isView(content) ? content : new Uint8Array(content);
  return {
    name,
    length: bytes.length,
    read: (start, length) => Promise.resolve(bytes.subarray(start, start + length)),
    chunks: (start, compression) => plainChunks(bytes.subarray(start), compression),
    beside: () =>
      data
        ? Promise.resolve(memorySource(data))
        : Promise.reject(
            new TomokitError('bad-input', 'this is only a header; pass the file of its voxels as `data`'),
          ),
  };
}

/** A source that reads a browser `File` on demand. A detached header's data file is sought in `others`. */
export function droppedSource(file: File, others: readonly File[] = []): Source {
  const read = (start: number, length = file.size): Promise<Uint8Array> =>
    file
      .slice(start, start + length)
      .arrayBuffer()
      .then(
        (buffer) => new Uint8Array(buffer),
        (cause: unknown) => {
          const message = 'a file cannot be read: it was moved or changed, or is too large for the browser';
          throw new TomokitError('file-system', message, { cause });
        },
      );
  return {
    name: file.webkitRelativePath || file.name,
    length: file.size,
    read,
    async *chunks(start, compression) {
      yield* plainChunks(await read(start), compression);
    },
    beside(name) {
      const other = others.find((one) => fileName(one.name).normalize() === fileName(name).normalize());
      return Promise.resolve(other && droppedSource(other));
    },
  };
}
