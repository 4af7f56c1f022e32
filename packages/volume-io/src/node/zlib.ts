import { promisify } from 'node:util';
import { constants, crc32, deflateRaw } from 'node:zlib';
import { pieceBytes } from '../pieces.js';

const piecesInFlight = 8;
/** Deflate, with no name, date or system. */
const gzipHeader = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const lastDeflateBlock = [3, 0];

/** A sync flush ends a piece on a whole byte without ending the stream, so that pieces can be joined. */
function deflatePiece(piece: Uint8Array, strategy: number): Promise<Uint8Array> {
  const options = {
    level: 1,
    memLevel: 9,
    strategy,
    finishFlush: constants.Z_SYNC_FLUSH,
    chunkSize: pieceBytes,
  };
  return promisify(deflateRaw)(piece, options);
}

/**
 * Compresses pieces side by side on Node's thread pool. They form one ordinary gzip member, as
 * browsers refuse a file of several, and the bytes do not depend on the number of threads.
 */
export async function* gzipInParallel(
  pieces: AsyncIterable<Uint8Array>,
  runsOnly = false,
): AsyncGenerator<Uint8Array> {
  yield Uint8Array.from(gzipHeader);
  const inFlight: Promise<Uint8Array>[] = [];
  let checksum = 0;
  let length = 0;
  for await (const piece of pieces) {
    inFlight.push(deflatePiece(piece, runsOnly ? constants.Z_RLE : constants.Z_DEFAULT_STRATEGY));
    checksum = crc32(piece, checksum);
    length += piece.length;
    if (inFlight.length === piecesInFlight) yield inFlight.shift()!;
  }
  for (const piece of inFlight) yield piece;
  yield Uint8Array.from(lastDeflateBlock);
  yield new Uint8Array(Uint32Array.of(checksum, length).buffer);
}
