import type { Volume } from '@tomokit/volume';

/** For each sample along an axis: the two voxels that it lies between, and the share of the second. */
export interface AxisSamples {
  readonly before: Int32Array;
  readonly after: Int32Array;
  readonly share: Float64Array;
}

/** Samples at continuous voxel indices, on an axis that is mirrored at both ends (c b a | a b c). */
export function mirroredSamples(indices: Float64Array, length: number): AxisSamples {
  const mirror = (index: number): number => {
    const phase = ((index % (2 * length)) + 2 * length) % (2 * length);
    return phase < length ? phase : 2 * length - 1 - phase;
  };
  return {
    before: Int32Array.from(indices, (index) => mirror(Math.floor(index))),
    after: Int32Array.from(indices, (index) => mirror(Math.floor(index) + 1)),
    share: indices.map((index) => index - Math.floor(index)),
  };
}

/**
 * For each sample of a scan that is clamped, resampled trilinearly and rounded on the fly: the sum of the cube
 * of `side`³ samples that ends there. Only the latest `depth` planes are held.
 */
export class CubeSums {
  readonly sums: Int32Array;
  readonly width: number;
  private readonly area: number;
  private nextPlane = 0;
  /** The two latest slices of the scan, resampled in x and y. Neighbours differ in parity. */
  private readonly slices: { z: number; values: Float64Array }[];
  private readonly rows: Float64Array;
  // Sums slide: each gains the newest term and loses the one `side` before it, which these keep.
  private readonly pastValues: Int32Array;
  private readonly pastLines: Int32Array;
  private readonly pastSquares: Int32Array;
  private readonly squares: Int32Array;
  private planesAdded = 0;
  private latestStart = 0;

  constructor(
    private readonly scan: Volume,
    private readonly axes: readonly AxisSamples[],
    private readonly clamp: readonly [number, number],
    private readonly side: number,
    private readonly depth: number,
  ) {
    this.width = axes[0].share.length;
    this.area = this.width * axes[1].share.length;
    this.sums = new Int32Array(this.area * depth);
    this.slices = [0, 1].map(() => ({ z: -1, values: new Float64Array(this.area) }));
    this.rows = new Float64Array(this.width * scan.size[1]);
    this.pastValues = new Int32Array(side + this.width);
    this.pastLines = new Int32Array(side * this.width);
    this.pastSquares = new Int32Array(side * this.area);
    this.squares = new Int32Array(this.width);
  }

  /** Where plane `z` starts in `sums`. */
  planeStart(z: number): number {
    return (z % this.depth) * this.area;
  }

  /** Makes the `depth` planes that end at `last` available. */
  advanceTo(last: number): void {
    const first = last - this.depth + 1 - (this.side - 1);
    for (let z = Math.max(this.nextPlane, first); z <= last; z++) this.addPlane(z);
    this.nextPlane = last + 1;
  }

  private addPlane(z: number): void {
    const { sums, width, area, side, squares, pastValues, pastLines, pastSquares } = this;
    const below = this.slice(this.axes[2].before[z]);
    const above = this.slice(this.axes[2].after[z]);
    const share = this.axes[2].share[z];
    const [plane, previous] = [this.planeStart(z), this.latestStart];
    const pastPlane = (this.planesAdded++ % side) * area;
    this.latestStart = plane;
    squares.fill(0);
    pastLines.fill(0);
    for (let y = 0, i = 0; i < area; y++) {
      const pastRow = (y % side) * width;
      for (let x = 0, line = 0; x < width; x++, i++) {
        // Slices are never negative, so truncating rounds.
        const value = (below[i] + share * (above[i] - below[i]) + 0.5) | 0;
        line = (line + value - pastValues[x]) | 0;
        pastValues[(x + side) | 0] = value;
        const square = (squares[x] + line - pastLines[(pastRow + x) | 0]) | 0;
        pastLines[(pastRow + x) | 0] = line;
        squares[x] = square;
        sums[(plane + i) | 0] = sums[(previous + i) | 0] + square - pastSquares[(pastPlane + i) | 0];
        pastSquares[(pastPlane + i) | 0] = square;
      }
    }
  }

  private slice(z: number): Float64Array {
    const slice = this.slices[z % 2];
    if (slice.z !== z) {
      this.resampleRows(z);
      this.resampleColumns(slice.values);
      slice.z = z;
    }
    return slice.values;
  }

  private resampleRows(z: number): void {
    const { rows, width } = this;
    const { data, size } = this.scan;
    const { before, after, share } = this.axes[0];
    const [low, high] = this.clamp;
    const zero = Math.floor(low);
    const row = new Float64Array(size[0]);
    for (let y = 0, i = 0; y < size[1]; y++) {
      const start = size[0] * (y + size[1] * z);
      for (let x = 0; x < row.length; x++) {
        const value = data[start + x];
        row[x] = (value > high ? high : value > low ? value : low) - zero;
      }
      for (let x = 0; x < width; x++) {
        const first = row[before[x]];
        rows[i++] = first + share[x] * (row[after[x]] - first);
      }
    }
  }

  private resampleColumns(values: Float64Array): void {
    const { rows, width } = this;
    const { before, after, share } = this.axes[1];
    for (let y = 0, i = 0; y < share.length; y++) {
      const first = width * before[y];
      const second = width * after[y];
      const weight = share[y];
      for (let x = 0; x < width; x++) {
        values[i++] = rows[first + x] + weight * (rows[second + x] - rows[first + x]);
      }
    }
  }
}
