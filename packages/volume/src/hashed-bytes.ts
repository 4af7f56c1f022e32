import { closestRasGrid, closestRasSlabs } from './reorient.js';
import type { Volume } from './volume.js';

/** What a scan's hash is taken of, in pieces. Models list such hashes in their card, so it must never change. */
export function* hashedBytes(scan: Volume): Generator<Uint8Array, void> {
  const { size } = closestRasGrid(scan);
  yield Uint8Array.from(size.join(), (character) => character.charCodeAt(0));
  for (const data of closestRasSlabs(scan))
    for (let at = 0; at < data.length; at += 2 ** 16)
      yield new Uint8Array(new Float32Array(data.subarray(at, at + 2 ** 16)).buffer);
}
