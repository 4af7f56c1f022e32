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

export interface CubeSource {
  /** Whole slices of the scan, from `firstSlice` on. */
  readonly data: Volume['data'];
  readonly firstSlice: number;
  readonly sliceSize: readonly [number, number];
  readonly axes: readonly AxisSamples[];
  readonly clamp: readonly [number, number];
  /** Of a cube, in samples. */
  readonly side: number;
  /** How many of the latest planes are held. */
  readonly depth: number;
}

export interface CubeSums {
  /** Plane `z` starts at `(z % depth) * area`. */
  readonly sums: Int32Array;
  readonly width: number;
  readonly area: number;
  readonly depth: number;
  /** Makes the `depth` planes that end at `last` available. */
  advanceTo(last: number): void;
}

/**
 * For each sample of a scan that is clamped, resampled trilinearly and rounded on the fly: the sum of the cube
 * that ends there. It reaches worker threads as text, so it may refer to nothing outside itself.
 */
export function streamCubeSums(source: CubeSource): CubeSums {
  const { data, firstSlice, sliceSize, axes, clamp, side, depth } = source;
  const width = axes[0].share.length;
  const area = width * axes[1].share.length;
  const sums = new Int32Array(area * depth);
  // The two latest slices, resampled in x and y. Neighbours differ in parity.
  const slices = [0, 1].map(() => ({ z: -1, values: new Float64Array(area) }));
  const [row, rows] = [new Float64Array(sliceSize[0]), new Float64Array(width * sliceSize[1])];
  // Sums slide: each gains the newest term and loses the one `side` before it, which these keep.
  const pastValues = new Int32Array(side + width);
  const pastLines = new Int32Array(side * width);
  const pastSquares = new Int32Array(side * area);
  const squares = new Int32Array(width);
  let [nextPlane, planesAdded, latestStart] = [0, 0, 0];

  function resampleRows(z: number): void {
    const { before, after, share } = axes[0];
    const [low, high] = clamp;
    const zero = Math.floor(low);
    for (let y = 0, i = 0; y < sliceSize[1]; y++) {
      const start = row.length * (y + sliceSize[1] * (z - firstSlice));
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

  function resampleColumns(values: Float64Array): void {
    const { before, after, share } = axes[1];
    for (let y = 0, i = 0; y < share.length; y++) {
      const first = width * before[y];
      const second = width * after[y];
      const weight = share[y];
      for (let x = 0; x < width; x++)
        values[i++] = rows[first + x] + weight * (rows[second + x] - rows[first + x]);
    }
  }

  function sliceAt(z: number): Float64Array {
    const slice = slices[z % 2];
    if (slice.z !== z) {
      resampleRows(z);
      resampleColumns(slice.values);
      slice.z = z;
    }
    return slice.values;
  }

  function addPlane(z: number): void {
    const [below, above] = [sliceAt(axes[2].before[z]), sliceAt(axes[2].after[z])];
    const share = axes[2].share[z];
    const plane = (z % depth) * area;
    const previous = latestStart;
    const pastPlane = (planesAdded++ % side) * area;
    latestStart = plane;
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

  function advanceTo(last: number): void {
    for (let z = Math.max(nextPlane, last - depth - side + 2); z <= last; z++) addPlane(z);
    nextPlane = last + 1;
  }

  return { sums, width, area, depth, advanceTo };
}
