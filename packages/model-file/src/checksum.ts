import zipCrc from 'crc-32';
import crc32c from 'crc-32/crc32c.js';

/** A zip's checksum, continued from `sum`. */
export function crc32(bytes: Uint8Array, sum = 0): number {
  return zipCrc.buf(bytes, sum) >>> 0;
}

/** The CRC-32C of the arrays' bytes, one after another, as a signed 32-bit number. */
export function checksumOf(arrays: readonly ArrayBufferView[]): number {
  return arrays.reduce(
    (sum, { buffer, byteOffset, byteLength }) =>
      crc32c.buf(new Uint8Array(buffer, byteOffset, byteLength), sum),
    0,
  );
}
