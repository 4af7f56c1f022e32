import type { Matrix } from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, type Int, type IntLike, Vec, loop, range, vectorLanes } from '@tomokit/wasm-emit';
import { applyMatrix } from './apply-matrix.js';
import { spreadStride } from './multiply.js';
import { GROUP_CHANNELS } from './split.js';

export const TRANSFORM_SCRATCH_BYTES = 8 * spreadStride(8 * 8 * GROUP_CHANNELS * FLOAT_BYTES);

export interface Transform {
  /** For z, y and x. */
  readonly matrices: readonly Matrix[];
  /** Vectors for each point: at most enough for `GROUP_CHANNELS` channels. */
  readonly vectors: number;
  readonly scratch: Int;
  /** How many lines along y and x are wanted, if not all. */
  readonly kept?: readonly [Int, Int];
  readonly readLine: (z: Int) => (y: Int) => (x: number, vector: number) => Vec;
  readonly writeLine: (y: Int) => (x: Int) => (z: number, vector: number, value: Vec) => void;
}

/** Emits a separable 3D transform of one tile: along x, then y, then z. */
export function transformTile({ matrices, vectors, scratch, kept, readLine, writeLine }: Transform): void {
  const [mz, my, mx] = matrices;
  const vectorBytes = vectorLanes() * FLOAT_BYTES;
  const xStride = vectors * vectorBytes;
  const yStride = mx.length * xStride;
  const zStride = spreadStride(Math.max(my.length, my[0].length) * yStride);
  type Line = {
    read: (i: number, vector: number) => Vec;
    write: (i: number, vector: number, value: Vec) => void;
  };

  const inScratch = (start: Int, stride: number): Line => ({
    read: (i, vector) => Vec.load(start, i * stride + vector * vectorBytes),
    write: (i, vector, value) => value.store(start, i * stride + vector * vectorBytes),
  });
  const pass = (matrix: Matrix, lines: IntLike, lineAt: (i: Int) => Line): void =>
    loop(lines, (i) => {
      const { read, write } = lineAt(i);
      for (const vector of range(vectors)) {
        const inputs = matrix[0].map((_, k) => read(k, vector));
        applyMatrix(matrix, inputs, (value, k) => write(k, vector, value));
      }
    });

  const [ys, xs] = kept ?? [my.length, mx.length];
  // A plane is finished while it is in the first-level cache.
  loop(mz[0].length, (z) => {
    const plane = scratch.step(z, zStride);
    const readRow = readLine(z);
    pass(mx, my[0].length, (y) => ({ ...inScratch(plane.step(y, yStride), xStride), read: readRow(y) }));
    pass(my, xs, (x) => inScratch(plane.step(x, xStride), yStride));
  });
  loop(ys, (y) => {
    const [row, writeColumn] = [scratch.step(y, yStride), writeLine(y)];
    pass(mz, xs, (x) => ({ ...inScratch(row.step(x, xStride), zStride), write: writeColumn(x) }));
  });
}
