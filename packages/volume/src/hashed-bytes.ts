import { closestRasGrid, closestRasSlabs } from './reorient.js';
import type { Volume } from './volume.js';

/**
 * The bytes from which a scan's hash is computed: its size and float32 voxels, in RAS order. Each piece is
 * valid only until the next. Model cards store these hashes, so the bytes must never change.
 */
export function* hashedBytes(scan: Volume): Generator<Uint8Array, void> {
  const { size } = closestRasGrid(scan);
  yield Uint8Array.from(size.join(), (character) => character.charCodeAt(0));
  const floats = new Float32Array(2 ** 16);
  for (const data of closestRasSlabs(scan))
    for (let at = 0; at < data.length; at += floats.length) {
      const piece = data.subarray(at, at + floats.length);
      floats.set(piece);
      yield new Uint8Array(floats.buffer, 0, 4 * piece.length);
    }
}
