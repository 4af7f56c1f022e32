import { TomokitError } from '@tomokit/volume';

export const isGzip = (bytes: Uint8Array): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;

export function damagedGzipError(cause: unknown): TomokitError {
  return new TomokitError('bad-input', 'the compressed data is truncated or damaged; copy the file again', {
    cause,
  });
}

/** A browser inflates each piece that it is given in full, and a piece can grow a thousandfold. */
const pieceBytes = 2 ** 15;

/** The bytes in chunks, inflated on demand if they are gzip. */
export async function* plainChunks(bytes: Uint8Array): AsyncGenerator<Uint8Array, void, void> {
  if (!isGzip(bytes)) return yield bytes;
  let start = 0;
  const pieces = new ReadableStream<BufferSource>({
    pull(controller) {
      if (start < bytes.length)
        controller.enqueue(new Uint8Array(bytes.subarray(start, (start += pieceBytes))));
      else controller.close();
    },
  });
  const reader = pieces.pipeThrough(new DecompressionStream('gzip')).getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } catch (error) {
    throw damagedGzipError(error);
  } finally {
    // A stream that has failed rejects this with the error that was thrown above.
    await reader.cancel().catch(() => {});
  }
}

export async function gzip(bytes: Uint8Array<ArrayBuffer>): Promise<Uint8Array<ArrayBuffer>> {
  const stream = new Blob([bytes]).stream().pipeThrough(new CompressionStream('gzip'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
