import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';

/** SHA-256 in hex. `crypto.subtle` is absent on a plain http host. */
export function hashOf(...parts: readonly (string | Uint8Array)[]): string {
  const hash = sha256.create();
  for (const part of parts) hash.update(typeof part === 'string' ? utf8ToBytes(part) : part);
  return bytesToHex(hash.digest());
}

/** A quick hash that tells scans apart. Drafts are stored under it, so the algorithm must never change. */
export function fingerprint(numbers: Iterable<number>): string {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (const word of new Int32Array(Float32Array.from(numbers).buffer)) {
    low = Math.imul(low ^ word ^ (word >>> 16), 0x01000193);
    high = Math.imul(high ^ low, 0x85ebca6b) ^ (high >>> 13);
  }
  return [low, high].map((part) => (part >>> 0).toString(36)).join('-');
}
