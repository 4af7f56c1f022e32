// Which voxels share a window of attention.
import { type Grouping, groupPoints } from '@tomokit/ops3d';
import { type Value, sidesOf, sizeOf } from '../value.js';

export const [fullSide, fullShift] = [7, 3];
export const tableSide = 2 * fullSide - 1;

/** Every index of a box, last axis fastest. */
const indicesOf = (sides: readonly number[]): number[][] =>
  sides.reduce<number[][]>(
    (outer, side) => outer.flatMap((index) => Array.from({ length: side }, (_, i) => [...index, i])),
    [[]],
  );

/**
 * The row of the relative position bias table for each pair of key and query, query fastest. A smaller window
 * takes the first tokens of a full one, as in MONAI.
 */
export function tableRows(tokens: number): Int32Array {
  const places = indicesOf([fullSide, fullSide, fullSide]).map(
    ([z, y, x]) => (z * tableSide + y) * tableSide + x,
  );
  return new Int32Array(tokens ** 2).map(
    (_, i) => places[i % tokens] - places[Math.floor(i / tokens)] + places.at(-1)!,
  );
}

export type Attention = Value<{ qkv: Value; bias: Value; table: Value }, { heads: number; shifted: boolean }>;

type Windows = Record<'sides' | 'counts' | 'shifts', number[]> & Record<'tokens' | 'windows', number>;

export function windowsOf(value: Attention): Windows {
  const sides = sidesOf(value).map((side) => Math.min(side, fullSide));
  const counts = sidesOf(value).map((side, axis) => Math.ceil(side / sides[axis]));
  const shifts = counts.map((count) => (value.settings.shifted && count > 1 ? fullShift : 0));
  return { sides, counts, shifts, tokens: sizeOf(sides), windows: value.shape[0] * sizeOf(counts) };
}

export interface Layout {
  /** Gathers the windows' tokens from the voxels and a last row for the padding. `toVoxels` undoes it. */
  readonly toTokens: Grouping;
  readonly toVoxels: Grouping;
  readonly toPairs: Grouping;
  /** If windows are shifted, the part of the volume that each of their tokens comes from. */
  readonly parts?: Float32Array;
}

export function layOut(value: Attention): Layout {
  const { sides, counts, shifts, tokens, windows } = windowsOf(value);
  const [batch, nz, ny, nx] = value.shape;
  const voxels = batch * nz * ny * nx;
  const [voxelOf, tokenOf] = [new Int32Array(windows * tokens), new Int32Array(voxels)];
  const parts = new Float32Array(voxelOf.length);
  let token = 0;
  for (const [sample, ...window] of indicesOf([batch, ...counts])) {
    const [zs, ys, xs] = sides.map((side, axis) =>
      Array.from(
        { length: side },
        (_, i) => (window[axis] * side + i + shifts[axis]) % (counts[axis] * side),
      ),
    );
    for (const z of zs)
      for (const y of ys)
        for (const x of xs) {
          voxelOf[token] = z < nz && y < ny && x < nx ? ((sample * nz + z) * ny + y) * nx + x : voxels;
          if (voxelOf[token] < voxels) tokenOf[voxelOf[token]] = token;
          // The shift wraps the first voxels of an axis round to its last window.
          parts[token++] = 4 * Number(z < shifts[0]) + 2 * Number(y < shifts[1]) + Number(x < shifts[2]);
        }
  }
  return {
    toTokens: groupPoints(voxelOf, voxels + 1),
    toVoxels: groupPoints(tokenOf, token),
    toPairs: groupPoints(tableRows(tokens), tableSide ** 3),
    parts: shifts.some(Boolean) ? parts : undefined,
  };
}
