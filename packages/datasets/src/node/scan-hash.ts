import { createHash } from 'node:crypto';
import { type Volume, toClosestRas } from '@tomokit/volume';

/**
 * SHA-256 in hex, equal for the same values whatever the file's name, format, type, axis order and position.
 * Models list these as `trainingScans` in their card, so it must never change.
 */
export function scanHash(scan: Volume): string {
  const { data, size } = toClosestRas(scan);
  const hash = createHash('sha256').update(size.join());
  for (let at = 0; at < data.length; at += 2 ** 16)
    hash.update(new Float32Array(data.subarray(at, at + 2 ** 16)));
  return hash.digest('hex');
}
