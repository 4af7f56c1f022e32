import type { CubeSums } from './cube-sums.js';

/** Eight blocks of six sums. */
export const surfSize = 48;

/** Rounds half up, also where arithmetic has left a half a hair short. */
export function roundHalfUp(value: number): number {
  return Math.floor(value + 0.500001);
}

/** The 10×10×10 Haar wavelets round a point. Lengths are in samples of the table. */
export interface SurfPattern {
  /** The distance between wavelets. */
  readonly scale: number;
  /** Of each wavelet along an axis, from the point. */
  readonly offsets: Int32Array;
  /** Half the side of a wavelet's box. */
  readonly half: number;
  /** The first and last entry that is read along an axis, from the point's. */
  readonly reach: readonly [number, number];
}

export function surfPattern(scale: number): SurfPattern {
  const half = roundHalfUp(scale);
  const offsets = Int32Array.from({ length: 10 }, (_, i) => roundHalfUp((i - 5) * scale));
  return { scale, offsets, half, reach: [offsets[0] - 1, offsets[9] + half - 1] };
}

/**
 * Gives a function that writes the descriptor of a point, at a continuous position in the table. Points must
 * come by rising z. It reaches worker threads as text, so it may refer to nothing outside itself.
 */
export function surfDescriber(
  table: CubeSums,
  { scale, offsets, half, reach }: SurfPattern,
  round: typeof roundHalfUp,
): (x: number, y: number, z: number, out: Float32Array, at: number) => void {
  const { sums, width, area, depth } = table;
  // For the current point, by axis and wavelet: the Gaussian's factor, and where its low and high cubes lie.
  const [weights, lows, highs] = [new Float64Array(30), new Int32Array(30), new Int32Array(30)];

  function place(axis: number, position: number): void {
    const sigma = 2.5 * scale;
    for (let i = 0, at = 10 * axis; i < 10; i++, at++) {
      const sample = round(position) + offsets[i];
      const distance = (sample - round(position + (i < 5 ? -3 : 2) * scale)) / sigma;
      weights[at] = Math.exp((-distance * distance) / 2) / sigma;
      lows[at] = axis < 2 ? (sample - 1) * (axis ? width : 1) : ((sample - 1) % depth) * area;
      highs[at] = axis < 2 ? lows[at] + half * (axis ? width : 1) : ((sample - 1 + half) % depth) * area;
    }
  }

  // A box's three wavelets are signed sums of its eight cubes, and opposite cubes have opposite signs in each.
  function sumBlock(block: number, out: Float32Array, at: number): void {
    const firstX = 5 * (block >> 2);
    const firstY = 10 + 5 * ((block >> 1) & 1);
    const firstZ = 20 + 5 * (block & 1);
    let sumX = 0;
    let sumY = 0;
    let sumZ = 0;
    let sizeX = 0;
    let sizeY = 0;
    let sizeZ = 0;
    for (let k = firstZ; k < firstZ + 5; k++)
      for (let j = firstY; j < firstY + 5; j++) {
        const lowLow = (lows[j] + lows[k]) | 0;
        const lowHigh = (lows[j] + highs[k]) | 0;
        const highLow = (highs[j] + lows[k]) | 0;
        const highHigh = (highs[j] + highs[k]) | 0;
        const rowWeight = weights[k] * weights[j];
        for (let i = firstX; i < firstX + 5; i++) {
          const left = lows[i];
          const right = highs[i];
          const all = (sums[(right + highHigh) | 0] - sums[(left + lowLow) | 0]) | 0;
          const onlyX = (sums[(right + lowLow) | 0] - sums[(left + highHigh) | 0]) | 0;
          const onlyY = (sums[(left + highLow) | 0] - sums[(right + lowHigh) | 0]) | 0;
          const onlyZ = (sums[(left + lowHigh) | 0] - sums[(right + highLow) | 0]) | 0;
          const weight = rowWeight * weights[i];
          const x = weight * ((all + onlyX - onlyY - onlyZ) | 0);
          const y = weight * ((all - onlyX + onlyY - onlyZ) | 0);
          const z = weight * ((all - onlyX - onlyY + onlyZ) | 0);
          sumX += x;
          sumY += y;
          sumZ += z;
          sizeX += Math.abs(x);
          sizeY += Math.abs(y);
          sizeZ += Math.abs(z);
        }
      }
    out[at] = sumX;
    out[at + 1] = sumY;
    out[at + 2] = sumZ;
    out[at + 3] = sizeX;
    out[at + 4] = sizeY;
    out[at + 5] = sizeZ;
  }

  return (x, y, z, out, at) => {
    table.advanceTo(round(z) + reach[1]);
    place(0, x);
    place(1, y);
    place(2, z);
    for (let block = 0; block < 8; block++) sumBlock(block, out, at + 6 * block);
  };
}
