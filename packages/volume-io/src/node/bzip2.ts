// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- ambient types cannot be imported
/// <reference path="../untyped.d.ts" />
import { optional } from '../optional.js';
import { damagedCompressionError } from '../source.js';
import { readBytes } from './files.js';

const pieceBytes = 2 ** 20;

/** The decoder cannot pause, so all that the caller may take is inflated at once. */
export async function* bunzip(
  path: string,
  start: number,
  mostBytes: number,
): AsyncGenerator<Uint8Array, void> {
  const { default: decoder } = await optional('seek-bzip', 'bzip2', import('seek-bzip'));
  const input = (await readBytes(path)).subarray(start);
  const pieces: Uint8Array[] = [];
  let length = 0;
  const writeByte = (byte: number): void => {
    if (length === mostBytes) throw new RangeError('enough');
    if (length % pieceBytes === 0) pieces.push(new Uint8Array(pieceBytes));
    pieces[pieces.length - 1][length++ % pieceBytes] = byte;
  };
  try {
    decoder.decode(input, { writeByte }, true);
  } catch (error) {
    if (length < mostBytes) throw damagedCompressionError(error);
  }
  yield* pieces.map((piece, i) => piece.subarray(0, length - i * pieceBytes));
}
