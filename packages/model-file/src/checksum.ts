import crc32c from 'crc-32/crc32c.js';

/** The CRC-32C of the arrays' bytes, one after another, as a signed 32-bit number. */
export function checksumOf(arrays: readonly ArrayBufferView[]): number {
  return arrays.reduce(
    (sum, { buffer, byteOffset, byteLength }) =>
      crc32c.buf(new Uint8Array(buffer, byteOffset, byteLength), sum),
    0,
  );
}
