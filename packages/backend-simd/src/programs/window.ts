import { FLOAT_BYTES, Int, Vec, call, lanesFor, loop, vectorsOf } from '@tomokit/wasm-emit';
import { activeTarget } from '../run/backend.js';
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
  spreadStride((floats + lanesFor(floats, activeTarget().lanes) - 1) * FLOAT_BYTES);

/** For each tap of a row, the emitter of its offset in bytes, and a mask that is 0 where it lies outside. */
export function locateRow({ channels, lattice }: Window, row: Int): (() => { offset: Int; inside: Int })[] {
  if (!lattice) return [() => ({ offset: row.mul(channels * FLOAT_BYTES), inside: Int.of(-1) })];
  const { counts, size, steps, taps } = lattice;
  const [sample, ...place] = row.unravel(...counts);
  const corner = place.map((index, axis) => index.mul(steps[axis]));
  const voxelBytes = channels * FLOAT_BYTES;
  const first = corner.reduce((flat, index, axis) => index.step(flat, size[axis]), sample).mul(voxelBytes);
  const insides = corner.map(
    (index, axis) =>
      new Map([...new Set(taps.map((tap) => tap[axis]))].map((at) => [at, index.add(at).within(size[axis])])),
  );
  return taps.map((tap) => () => ({
    offset: first.add(tap.reduce((flat, at, axis) => flat * size[axis] + at) * voxelBytes),
    inside: tap.map((at, axis) => insides[axis].get(at)!).reduce((a, b) => a.and(b)),
  }));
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
      locateRow(window, given.first.add(row)).forEach((locate, tap) => {
        const { offset: voxel, inside } = locate();
        inChannelGroups(window.channels, window.channels, (group, floats) => {
          const [source, target] = [given.from.add(voxel).add(group).and(inside), packed.add(group)];
          for (const { offset } of vectorsOf(floats)) {
            const value = Vec.load(source, offset);
            (relu ? value.atLeast(0) : value).store(target, tap * window.channels * FLOAT_BYTES + offset);
          }
        });
      });
    }),
  );
}
