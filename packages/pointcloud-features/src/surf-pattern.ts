import type { CubeSums } from './cube-sums.js';

/** Eight blocks of six sums. */
export const surfSize = 48;

const blockSide = 5;
const side = 2 * blockSide;

/** Rounds half up, also where arithmetic has left a half a hair short. */
export function roundHalfUp(value: number): number {
  return Math.floor(value + 0.500001);
}

/** The 10×10×10 Haar wavelets round a point. */
export class SurfPattern {
  /** The first and last table entry that is read along an axis, from the point's. */
  readonly reach: readonly [number, number];
  private readonly offsets: Int32Array;
  /** Half the side of a wavelet's box. */
  readonly half: number;
  /** For the current point, by axis and sample: the factor of the Gaussian, and the entry where the box splits. */
  private readonly weights = new Float64Array(3 * side);
  private readonly middles = new Int32Array(3 * side);

  /** `scale` is the distance between samples, in voxels of the table. */
  constructor(private readonly scale: number) {
    this.half = roundHalfUp(scale);
    this.offsets = Int32Array.from({ length: side }, (_, i) => roundHalfUp((i - blockSide) * scale));
    this.reach = [this.offsets[0] - 1, this.offsets[side - 1] + this.half - 1];
  }

  /** Writes the descriptor of the point at a continuous position in the table. */
  describe(table: CubeSums, x: number, y: number, z: number, out: Float32Array, at: number): void {
    this.place(0, x);
    this.place(1, y);
    this.place(2, z);
    for (let block = 0; block < 8; block++) this.sumBlock(table, block, out, at + 6 * block);
  }

  private place(axis: number, position: number): void {
    const sigma = 2.5 * this.scale;
    for (let i = 0; i < side; i++) {
      const sample = roundHalfUp(position) + this.offsets[i];
      const centre = roundHalfUp(position + (i < blockSide ? -3 : 2) * this.scale);
      const distance = (sample - centre) / sigma;
      this.weights[side * axis + i] = Math.exp((-distance * distance) / 2) / sigma;
      this.middles[side * axis + i] = sample - 1;
    }
  }

  /** A sample's three wavelets are signed sums of its box's eight cubes. */
  private sumBlock(table: CubeSums, block: number, out: Float32Array, at: number): void {
    const { weights, middles } = this;
    const { sums } = table;
    const half = this.half | 0;
    const width = table.width | 0;
    const firstX = blockSide * (block >> 2);
    const firstY = side + blockSide * ((block >> 1) & 1);
    const firstZ = 2 * side + blockSide * (block & 1);
    let sumX = 0;
    let sumY = 0;
    let sumZ = 0;
    let sizeX = 0;
    let sizeY = 0;
    let sizeZ = 0;
    for (let k = firstZ; k < firstZ + blockSide; k++) {
      const z0 = table.planeStart(middles[k]);
      const z1 = table.planeStart(middles[k] + half);
      for (let j = firstY; j < firstY + blockSide; j++) {
        const y0 = Math.imul(width, middles[j]);
        const y1 = (y0 + Math.imul(width, half)) | 0;
        const rowWeight = weights[k] * weights[j];
        for (let i = firstX; i < firstX + blockSide; i++) {
          const x0 = middles[i];
          const x1 = (x0 + half) | 0;
          // The cubes at opposite corners enter every wavelet with opposite signs.
          const all = (sums[(x1 + y1 + z1) | 0] - sums[(x0 + y0 + z0) | 0]) | 0;
          const onlyX = (sums[(x1 + y0 + z0) | 0] - sums[(x0 + y1 + z1) | 0]) | 0;
          const onlyY = (sums[(x0 + y1 + z0) | 0] - sums[(x1 + y0 + z1) | 0]) | 0;
          const onlyZ = (sums[(x0 + y0 + z1) | 0] - sums[(x1 + y1 + z0) | 0]) | 0;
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
    }
    out[at] = sumX;
    out[at + 1] = sumY;
    out[at + 2] = sumZ;
    out[at + 3] = sizeX;
    out[at + 4] = sizeY;
    out[at + 5] = sizeZ;
  }
}
