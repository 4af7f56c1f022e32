/** The length of a 3D SURF descriptor: eight blocks, each with six sums of wavelet responses. */
export const surfSize = 48;

/** Wavelets along each axis of a block. There are two blocks along each. */
export const blockSide = 5;

/** Rounds half up, even if floating-point error has left the value just under a half. */
export function roundHalfUp(value: number): number {
  return Math.floor(value + 0.500001);
}

/** The 10×10×10 Haar wavelets round a point. Lengths are in samples of the table. */
export interface SurfPattern {
  /** The distance between wavelets. */
  readonly scale: number;
  /** Of each wavelet along an axis, from the point. */
  readonly offsets: readonly number[];
  /** Half the side of a wavelet's box, which is made of eight cubes of this side. */
  readonly half: number;
  /** Where the first and last of those cubes end along an axis, from the point. */
  readonly reach: readonly [number, number];
}

export function surfPattern(scale: number): SurfPattern {
  const half = roundHalfUp(scale);
  const offsets = Array.from({ length: 2 * blockSide }, (_, i) => roundHalfUp((i - blockSide) * scale));
  return { scale, offsets, half, reach: [offsets[0] - 1, offsets.at(-1)! + half - 1] };
}

/** Values per point: for each of x, y and z, its table index and then each wavelet's Gaussian weight. */
export const placementSize = 3 * (1 + 2 * blockSide);

/** Places the pattern on points, given as x, y, z in the table. */
export function placePattern(
  { scale, offsets }: SurfPattern,
  points: Float64Array,
): Float32Array<ArrayBuffer> {
  const sigma = 2.5 * scale;
  const bell = new Float32Array(Math.ceil(4 * scale)).map(
    (_, distance) => Math.exp(-((distance / sigma) ** 2) / 2) / sigma,
  );
  const placed = new Float32Array((points.length / 3) * placementSize);
  for (let n = 0, at = 0; n < points.length; n++) {
    const sample = (placed[at++] = roundHalfUp(points[n]));
    const lowCentre = roundHalfUp(points[n] - 3 * scale);
    const highCentre = roundHalfUp(points[n] + 2 * scale);
    for (let i = 0; i < offsets.length; i++)
      placed[at++] = bell[Math.abs(sample + offsets[i] - (i < blockSide ? lowCentre : highCentre))];
  }
  return placed;
}
