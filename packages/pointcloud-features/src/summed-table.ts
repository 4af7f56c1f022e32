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
 * The summed-volume table of a scan that is clamped, resampled trilinearly and rounded on the fly.
 * Only the latest `depth` planes are held. Sums wrap at 32 bits, which leaves box sums exact.
 * An entry includes its own sample.
 */
export class SummedTable {
  readonly sums: Int32Array;
  readonly width: number;
  private readonly area: number;
  private nextPlane = 0;
  /** The two latest slices of the scan, resampled in x and y. Neighbours differ in parity. */
  private readonly slices: { z: number; values: Float64Array }[];
  private readonly rows: Float64Array;
  private readonly columnSums: Int32Array;

  constructor(
    private readonly scan: Volume,
    private readonly axes: readonly AxisSamples[],
    private readonly clamp: readonly [number, number],
    private readonly depth: number,
  ) {
    this.width = axes[0].share.length;
    this.area = this.width * axes[1].share.length;
    this.sums = new Int32Array(this.area * depth);
    this.slices = [0, 1].map(() => ({ z: -1, values: new Float64Array(this.area) }));
    this.rows = new Float64Array(this.width * scan.size[1]);
    this.columnSums = new Int32Array(this.width);
  }

  /** Where plane `z` starts in `sums`. */
  planeStart(z: number): number {
    return (z % this.depth) * this.area;
  }

  /** Makes the `depth` planes that end at `last` available. Skipped planes cancel out of every box. */
  advanceTo(last: number): void {
    for (let z = Math.max(this.nextPlane, last - this.depth + 1); z <= last; z++) this.addPlane(z);
    this.nextPlane = last + 1;
  }

  private addPlane(z: number): void {
    const { sums, width, area, columnSums } = this;
    const below = this.slice(this.axes[2].before[z]);
    const above = this.slice(this.axes[2].after[z]);
    const share = this.axes[2].share[z];
    const plane = this.planeStart(z);
    const previous = this.planeStart(z + this.depth - 1);
    columnSums.fill(0);
    for (let i = 0; i < area;) {
      for (let x = 0, rowSum = 0; x < width; x++, i++) {
        // Slices are never negative, so truncating rounds.
        rowSum = (rowSum + ((below[i] + share * (above[i] - below[i]) + 0.5) | 0)) | 0;
        const planeSum = (columnSums[x] + rowSum) | 0;
        columnSums[x] = planeSum;
        sums[plane + i] = sums[previous + i] + planeSum;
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
