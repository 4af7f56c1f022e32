import type { Matrix } from '@tomokit/ops3d/kernels';
import { loop, range } from '../emit/control.js';
import type { Int } from '../emit/int.js';
import { LANES, VECTOR_BYTES, Vec } from '../emit/vec.js';
import { GROUP_CHANNELS } from './split.js';

export const GROUP_VECTORS = GROUP_CHANNELS / LANES;
export const TRANSFORM_SCRATCH_BYTES = 6 ** 3 * GROUP_VECTORS * VECTOR_BYTES;

export const transposed = (matrix: Matrix): Matrix => matrix[0].map((_, j) => matrix.map((row) => row[j]));

/** Emits matrix · inputs. Winograd's rows and columns come in ± pairs, so sums are shared between rows. */
function applyMatrix(
  matrix: Matrix,
  inputs: readonly Vec[],
  emitRow: (value: Vec, row: number) => void,
): void {
  const known = new Map<string, Vec>();
  const only = (row: readonly number[], keep: (c: number, i: number) => boolean): number[] =>
    row.map((c, i) => (keep(c, i) ? c : 0));
  const negated = (row: readonly number[]): number[] => row.map((c) => -c);
  const leadsNegative = (row: readonly number[]): boolean => row.findLast(Boolean)! < 0;

  /** The sum of two disjoint parts, each computed with a positive lead so that its negative is free. */
  const join = (a: number[], b: number[]): Vec => {
    if (leadsNegative(b)) return combination(a).sub(combination(negated(b)));
    return leadsNegative(a)
      ? combination(b).sub(combination(negated(a)))
      : combination(a).add(combination(b));
  };

  const derive = (row: readonly number[]): Vec => {
    const last = row.findLastIndex(Boolean);
    const size = Math.abs(row[last]);
    if (row.some((c) => c && Math.abs(c) !== size)) {
      return join(
        only(row, (c) => Math.abs(c) === size),
        only(row, (c) => Math.abs(c) !== size),
      );
    }
    if (row[last] !== 1) return combination(row.map((c) => c / row[last])).mul(row[last]);
    const others = only(row, (_, i) => i !== last);
    return others.some(Boolean)
      ? join(
          only(row, (_, i) => i === last),
          others,
        )
      : inputs[last];
  };

  function combination(row: readonly number[]): Vec {
    const key = row.join();
    if (!known.has(key)) known.set(key, derive(row));
    return known.get(key)!;
  }

  matrix.forEach((row, index) => {
    const twin = matrix.find(
      (other) => other !== row && other.every((c, i) => Math.abs(c) === Math.abs(row[i])),
    );
    const value = twin
      ? join(
          only(row, (c, i) => c === twin[i]),
          only(row, (c, i) => c !== twin[i]),
        )
      : combination(row);
    emitRow(value, index);
  });
}

export interface Transform {
  /** For z, y and x. */
  readonly matrices: readonly Matrix[];
  /** At most `GROUP_VECTORS`. */
  readonly vectors: number;
  readonly scratch: Int;
  readonly readLine: (z: Int, y: Int) => (x: number, vector: number) => Vec;
  readonly writeLine: (y: Int, x: Int) => (z: number, vector: number, value: Vec) => void;
}

/** Emits a separable 3D transform of one tile: along x, then y, then z. */
export function transformTile({ matrices, vectors, scratch, readLine, writeLine }: Transform): void {
  const [mz, my, mx] = matrices;
  const xStride = vectors * VECTOR_BYTES;
  const yStride = mx.length * xStride;
  const zStride = Math.max(my.length, my[0].length) * yStride;
  type Line = { read: ReturnType<Transform['readLine']>; write: ReturnType<Transform['writeLine']> };

  const inScratch = (start: Int, stride: number): Line => ({
    read: (i, vector) => Vec.load(start, i * stride + vector * VECTOR_BYTES),
    write: (i, vector, value) => value.store(start, i * stride + vector * VECTOR_BYTES),
  });
  const pass = (matrix: Matrix, outer: number, inner: number, lineAt: (i: Int, j: Int) => Line): void =>
    loop(outer, (i) =>
      loop(inner, (j) => {
        const { read, write } = lineAt(i, j);
        for (const vector of range(vectors)) {
          const inputs = matrix[0].map((_, k) => read(k, vector));
          applyMatrix(matrix, inputs, (value, k) => write(k, vector, value));
        }
      }),
    );

  pass(mx, mz[0].length, my[0].length, (z, y) => ({
    ...inScratch(scratch.step(z, zStride).step(y, yStride), xStride),
    read: readLine(z, y),
  }));
  pass(my, mz[0].length, mx.length, (z, x) => inScratch(scratch.step(z, zStride).step(x, xStride), yStride));
  pass(mz, my.length, mx.length, (y, x) => ({
    ...inScratch(scratch.step(y, yStride).step(x, xStride), zStride),
    write: writeLine(y, x),
  }));
}
