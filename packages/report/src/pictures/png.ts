import { encode } from 'fast-png';

/** Bytes from the top left: red, green and blue, or with a palette one index a pixel. */
interface Picture {
  readonly width: number;
  readonly height: number;
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly palette?: number[][];
}

export function encodePng({ width, height, data, palette }: Picture): Uint8Array {
  // A page holds many pictures with a palette, so their size counts for more than their time.
  return palette
    ? encode({ width, height, data, channels: 1, palette })
    : encode({ width, height, data, channels: 3 }, { zlib: { level: 1 } });
}
