import crc32 from 'crc-32';
import { zlibSync } from 'fflate';

/** Bytes from the top left: red, green and blue, or with a palette one index a pixel. */
interface Picture {
  readonly width: number;
  readonly height: number;
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly palette?: readonly (readonly number[])[];
}

const signature = [0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a];
const bigEndian = (value: number): number[] => [24, 16, 8, 0].map((shift) => (value >>> shift) & 255);

function chunk(type: string, content: Uint8Array | number[]): ArrayLike<number>[] {
  const checksum = crc32.buf(content, crc32.bstr(type));
  return [bigEndian(content.length), new TextEncoder().encode(type), content, bigEndian(checksum)];
}

export function encodePng({ width, height, data, palette }: Picture): Uint8Array {
  const rowBytes = data.length / height;
  // A 0 before each row says that it is not filtered.
  const rows = new Uint8Array(height * (rowBytes + 1));
  for (let y = 0; y < height; y++)
    rows.set(data.subarray(y * rowBytes, (y + 1) * rowBytes), y * (rowBytes + 1) + 1);
  // Node's own takes a fifth of the time.
  const deflate = globalThis.process?.getBuiltinModule?.('node:zlib').deflateSync ?? zlibSync;
  const parts = [
    signature,
    ...chunk('IHDR', [...bigEndian(width), ...bigEndian(height), 8, palette ? 3 : 2, 0, 0, 0]),
    ...(palette ? chunk('PLTE', palette.flat()) : []),
    // A page holds many pictures with a palette, so their size counts for more than their time.
    ...chunk('IDAT', deflate(rows, { level: palette ? 6 : 1 })),
    ...chunk('IEND', []),
  ];
  const png = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((at, part) => (png.set(part, at), at + part.length), 0);
  return png;
}
