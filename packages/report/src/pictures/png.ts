import { encode } from 'fast-png';

/** Bytes from the top left: red, green and blue, or with a palette one index a pixel. */
interface Picture {
  readonly width: number;
  readonly height: number;
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly palette?: number[][];
}

export function encodePng({ width, height, data, palette }: Picture): Uint8Array {
  // A page holds many palette pictures, so those are compressed for size, and RGB ones for speed.
  return palette
    ? encode({ width, height, data, channels: 1, palette })
    : encode({ width, height, data, channels: 3 }, { zlib: { level: 1 } });
}
