import type { SummedTable } from './summed-table.js';

/** Eight blocks of six sums. */
export const surfSize = 48;

const blockSide = 5;
const side = 2 * blockSide;

/** Rounds half up, also where arithmetic has left a half a hair short. */
export function roundHalfUp(value: number): number {
  return Math.floor(value + 0.500001);
}

/**
 * The 10×10×10 Haar wavelets round a point. Neighbouring boxes share corners and boxes are separable,
 * so the table is differenced along x, then y, then z, and each corner is read once.
 */
export class SurfPattern {
  /** The table entries that are read along each axis, as rising offsets from the point. */
  readonly corners: Int32Array;
  private readonly offsets: Int32Array;
  /** For each sample, where its box starts, is split and ends, as places in `corners`. */
  private readonly starts: Int32Array;
  private readonly middles: Int32Array;
  private readonly ends: Int32Array;
  private readonly weights = new Float64Array(3 * side);
  private readonly row: Int32Array;
  /** Box and wavelet along x, by y corner and x sample. */
  private readonly alongX: Int32Array;
  /** The x wavelet, y wavelet and plain box within a plane, by z corner, y sample and x sample. */
  private readonly inPlane: Int32Array;

  /** `scale` is the distance between samples, in voxels of the table. */
  constructor(private readonly scale: number) {
    const half = roundHalfUp(scale);
    this.offsets = Int32Array.from({ length: side }, (_, i) => roundHalfUp((i - blockSide) * scale));
    const cuts = [-half, 0, half].map((shift) => this.offsets.map((offset) => offset + shift - 1));
    this.corners = Int32Array.from(new Set(cuts.flatMap((cut) => [...cut]))).sort();
    [this.starts, this.middles, this.ends] = cuts.map((cut) => cut.map((at) => this.corners.indexOf(at)));
    this.row = new Int32Array(this.corners.length);
    this.alongX = new Int32Array(this.corners.length * side * 2);
    this.inPlane = new Int32Array(this.corners.length * side * side * 3);
  }

  /** Writes the descriptor of the point at a continuous position in the table. */
  describe(table: SummedTable, x: number, y: number, z: number, out: Float32Array, at: number): void {
    const { corners } = this;
    const centre = roundHalfUp(x) + table.width * roundHalfUp(y);
    for (let k = 0; k < corners.length; k++) {
      this.differenceRows(table, table.planeStart(roundHalfUp(z) + corners[k]) + centre);
      this.differenceColumns(k);
    }
    this.weigh(0, x);
    this.weigh(1, y);
    this.weigh(2, z);
    for (let block = 0; block < 8; block++) this.sumBlock(block, out, at + 6 * block);
  }

  /** One axis's factor of the Gaussian round each block's centre. */
  private weigh(axis: number, position: number): void {
    const sigma = 2.5 * this.scale;
    for (let i = 0; i < side; i++) {
      const centre = roundHalfUp(position + (i < blockSide ? -3 : 2) * this.scale);
      const distance = (roundHalfUp(position) + this.offsets[i] - centre) / sigma;
      this.weights[side * axis + i] = Math.exp((-distance * distance) / 2) / sigma;
    }
  }

  private differenceRows({ sums, width }: SummedTable, centre: number): void {
    const { corners, starts, middles, ends, row, alongX } = this;
    for (let j = 0, n = 0; j < corners.length; j++) {
      const rowCentre = centre + width * corners[j];
      for (let i = 0; i < corners.length; i++) row[i] = sums[rowCentre + corners[i]];
      for (let i = 0; i < side; i++, n += 2) {
        const start = row[starts[i]];
        const end = row[ends[i]];
        alongX[n] = end - start;
        alongX[n + 1] = end + start - (row[middles[i]] << 1);
      }
    }
  }

  private differenceColumns(plane: number): void {
    const { starts, middles, ends, alongX, inPlane } = this;
    for (let j = 0, n = plane * side * side * 3; j < side; j++) {
      const start = 2 * side * starts[j];
      const middle = 2 * side * middles[j];
      const end = 2 * side * ends[j];
      for (let i = 0; i < 2 * side; i += 2, n += 3) {
        const first = alongX[start + i];
        const last = alongX[end + i];
        inPlane[n] = alongX[end + i + 1] - alongX[start + i + 1];
        inPlane[n + 1] = last + first - (alongX[middle + i] << 1);
        inPlane[n + 2] = last - first;
      }
    }
  }

  private sumBlock(block: number, out: Float32Array, at: number): void {
    const { starts, middles, ends, weights, inPlane } = this;
    const firstX = blockSide * (block >> 2);
    const firstY = blockSide * ((block >> 1) & 1);
    const firstZ = blockSide * (block & 1);
    let sumX = 0;
    let sumY = 0;
    let sumZ = 0;
    let sizeX = 0;
    let sizeY = 0;
    let sizeZ = 0;
    for (let k = firstZ; k < firstZ + blockSide; k++) {
      const start = 3 * side * side * starts[k];
      const middle = 3 * side * side * middles[k];
      const end = 3 * side * side * ends[k];
      for (let j = firstY; j < firstY + blockSide; j++) {
        const rowWeight = weights[2 * side + k] * weights[side + j];
        for (let i = firstX, n = 3 * (side * j + i); i < firstX + blockSide; i++, n += 3) {
          const weight = rowWeight * weights[i];
          const x = weight * ((inPlane[end + n] - inPlane[start + n]) | 0);
          const y = weight * ((inPlane[end + n + 1] - inPlane[start + n + 1]) | 0);
          const z =
            weight * ((inPlane[end + n + 2] + inPlane[start + n + 2] - (inPlane[middle + n + 2] << 1)) | 0);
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
