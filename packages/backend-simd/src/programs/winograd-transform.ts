import type { Matrix } from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, type Int, Vec, loop, range, vectorLanes } from '@tomokit/wasm-emit';
import { applyMatrix } from './apply-matrix.js';
import { spreadStride } from './multiply.js';
import { GROUP_CHANNELS } from './split.js';

export const TRANSFORM_SCRATCH_BYTES = 8 * spreadStride(8 * 8 * GROUP_CHANNELS * FLOAT_BYTES);

export interface Transform {
  /** For z, y and x. */
  readonly matrices: readonly Matrix[];
  /** At most those of a group of channels. */
  readonly vectors: number;
  readonly scratch: Int;
  readonly readLine: (z: Int, y: Int) => (x: number, vector: number) => Vec;
  readonly writeLine: (y: Int, x: Int) => (z: number, vector: number, value: Vec) => void;
}

/** Emits a separable 3D transform of one tile: along x, then y, then z. */
export function transformTile({ matrices, vectors, scratch, readLine, writeLine }: Transform): void {
  const [mz, my, mx] = matrices;
  const vectorBytes = vectorLanes() * FLOAT_BYTES;
  const xStride = vectors * vectorBytes;
  const yStride = mx.length * xStride;
  const zStride = spreadStride(Math.max(my.length, my[0].length) * yStride);
  type Line = { read: ReturnType<Transform['readLine']>; write: ReturnType<Transform['writeLine']> };

  const inScratch = (start: Int, stride: number): Line => ({
    read: (i, vector) => Vec.load(start, i * stride + vector * vectorBytes),
    write: (i, vector, value) => value.store(start, i * stride + vector * vectorBytes),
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
