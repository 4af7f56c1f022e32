import { FLOAT_BYTES, Int, LANES, Vec, call, loop, vectorsOf } from '@tomokit/wasm-emit';
import { roundUp } from '../run/heap.js';
import { spreadStride } from './multiply.js';
import { inChannelGroups } from './split.js';

/** Which voxels of a batch of volumes make up each row of a matrix. Lists are for z, y and x. */
interface Lattice {
  /** Rows for each sample. */
  readonly counts: readonly number[];
  readonly size: readonly number[];
  readonly steps: readonly number[];
  /** The voxels of the first row. Those outside the volume are zeros. */
  readonly taps: readonly (readonly number[])[];
}

/** A tensor read as a matrix. Without a lattice, it is one already. */
export interface Window {
  readonly channels: number;
  readonly lattice?: Lattice;
}

export const widthOf = ({ channels, lattice }: Window): number => channels * (lattice?.taps.length ?? 1);

/** Bytes between packed rows, with room for the last vector's spare lanes. */
export const packedStride = (floats: number): number =>
  spreadStride(roundUp(floats + LANES - 1, LANES) * FLOAT_BYTES);

/** For each tap of a row: its offset in bytes, and a mask that is 0 where it lies outside. */
export function locateRow({ channels, lattice }: Window, row: Int): { offset: Int; inside: Int }[] {
  if (!lattice) return [{ offset: row.mul(channels * FLOAT_BYTES), inside: Int.of(-1) }];
  const { counts, size, steps, taps } = lattice;
  const [sample, ...place] = row.unravel(...counts);
  return taps.map((tap) => {
    const voxel = place.map((index, axis) => index.mul(steps[axis]).add(tap[axis]));
    return {
      offset: voxel
        .reduce((flat, index, axis) => index.step(flat, size[axis]), sample)
        .mul(channels * FLOAT_BYTES),
      inside: voxel.map((index, axis) => index.within(size[axis])).reduce((a, b) => a.and(b)),
    };
  });
}

interface Packing {
  readonly from: Int;
  readonly rows: { readonly first: Int; readonly length: Int };
  readonly to: Int;
  readonly relu?: boolean;
}

/** Emits a copy of some rows of a window, `packedStride` apart. */
export function packRows(window: Window, { from, rows, to, relu }: Packing): void {
  call({ from, to, ...rows }, (given) =>
    loop(given.length, (row) => {
      const packed = given.to.step(row, packedStride(widthOf(window)));
      locateRow(window, given.first.add(row)).forEach(({ offset: voxel, inside }, tap) =>
        inChannelGroups(window.channels, window.channels, (group, floats) => {
          const [source, target] = [given.from.add(voxel).add(group).and(inside), packed.add(group)];
          for (const { offset } of vectorsOf(floats)) {
            const value = Vec.load(source, offset);
            (relu ? value.atLeast(0) : value).store(target, tap * window.channels * FLOAT_BYTES + offset);
          }
        }),
      );
    }),
  );
}
