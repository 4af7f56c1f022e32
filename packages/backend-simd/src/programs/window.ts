import { FLOAT_BYTES, Int, Vec, call, lanesFor, loop, vectorsOf, when } from '@tomokit/wasm-emit';
import { activeTarget } from '../run/backend.js';
import { spreadStride } from './multiply.js';
import { inChannelGroups } from './split.js';

/** Which voxels of a batch of volumes make up each row of a matrix (im2col). Lists are for z, y and x. */
interface Lattice {
  /** Rows for each sample. */
  readonly counts: readonly number[];
  readonly size: readonly number[];
  readonly steps: readonly number[];
  /** The voxels of the first row. Those outside the volume are zeros. */
  readonly taps: readonly (readonly number[])[];
}

/** A tensor read as a matrix. Without a lattice, each voxel is one row. */
export interface Window {
  readonly channels: number;
  readonly lattice?: Lattice;
}

export const widthOf = ({ channels, lattice }: Window): number => channels * (lattice?.taps.length ?? 1);

/** Bytes between packed rows, with room for the last vector's spare lanes. */
export const packedStride = (floats: number): number =>
  spreadStride((floats + lanesFor(floats, activeTarget().lanes) - 1) * FLOAT_BYTES);

/**
 * Locates a row's voxels. `isWhole` is set if all lie inside the volume. Each of `taps` emits one voxel's
 * byte offset, and a mask that is 0 if the voxel is outside.
 */
export function locateRow(
  { channels, lattice }: Window,
  row: Int,
): { isWhole: Int; taps: (() => { offset: Int; inside: Int })[] } {
  if (!lattice)
    return {
      isWhole: Int.of(-1),
      taps: [() => ({ offset: row.mul(channels * FLOAT_BYTES), inside: Int.of(-1) })],
    };
  const { counts, size, steps, taps } = lattice;
  const [sample, ...place] = row.unravel(...counts);
  const corner = place.map((index, axis) => index.mul(steps[axis]));
  const voxelBytes = channels * FLOAT_BYTES;
  const first = corner.reduce((flat, index, axis) => index.step(flat, size[axis]), sample).mul(voxelBytes);
  const holds = (tap: readonly number[]): Int =>
    tap.map((at, axis) => corner[axis].add(at).within(size[axis])).reduce((a, b) => a.and(b));
  const [least, most] = [Math.min, Math.max].map((pick) =>
    size.map((_, axis) => pick(...taps.map((tap) => tap[axis]))),
  );
  return {
    isWhole: holds(least).and(holds(most)),
    taps: taps.map((tap) => () => ({
      offset: first.add(tap.reduce((flat, at, axis) => flat * size[axis] + at) * voxelBytes),
      inside: holds(tap),
    })),
  };
}

/** The runs of taps that are adjacent along x, and so contiguous in memory. */
function runsOf({ lattice }: Window): { tap: number; count: number }[] {
  const runs = [{ tap: 0, count: 1 }];
  lattice?.taps.slice(1).forEach((tap, i) => {
    if (tap.every((at, axis) => at === lattice.taps[i][axis] + +(axis === 2))) runs.at(-1)!.count++;
    else runs.push({ tap: i + 1, count: 1 });
  });
  return runs;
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
      const { isWhole, taps } = locateRow(window, given.first.add(row));
      const copy = (tap: number, count: number, mayBeOutside: boolean): void => {
        const { offset: voxel, inside } = taps[tap]();
        inChannelGroups(count * window.channels, count * window.channels, (group, floats) => {
          const source = given.from
            .add(voxel)
            .add(group)
            .and(mayBeOutside ? inside : -1);
          for (const { offset } of vectorsOf(floats)) {
            const value = Vec.load(source, offset);
            (relu ? value.atLeast(0) : value).store(
              packed.add(group),
              tap * window.channels * FLOAT_BYTES + offset,
            );
          }
        });
      };
      when(isWhole, () => runsOf(window).forEach(({ tap, count }) => copy(tap, count, false)));
      if (window.lattice) when(isWhole.equals(0), () => taps.forEach((_, tap) => copy(tap, 1, true)));
    }),
  );
}
