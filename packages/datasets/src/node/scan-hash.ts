import { createHash } from 'node:crypto';
import type { Volume } from '@tomokit/volume';
import { checkVolume, hashedBytes } from '@tomokit/volume/internal';

/**
 * The SHA-256 in hex of a scan's voxel values, whatever its file name, format, data type, axis order and
 * position. Models list these as `trainingScans` in their card.
 */
export function scanHash(scan: Volume): string {
  checkVolume(scan, 'the scan');
  const hash = createHash('sha256');
  for (const piece of hashedBytes(scan)) hash.update(piece);
  return hash.digest('hex');
}
