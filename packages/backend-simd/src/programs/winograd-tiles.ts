import { type Matrix, type WinogradMatrices, winogradMatrices } from '@tomokit/ops3d/kernels';
import { call, range } from '../emit/control.js';
import { Int, type IntLike } from '../emit/int.js';
import { FLOAT_BYTES, LANES, VECTOR_BYTES, Vec } from '../emit/vec.js';
import { type Transform, transformTile } from './winograd-transform.js';
import { inChannelGroups } from './split.js';

/** How a convolution's output is cut into tiles. Each list is for z, y and x. */
export interface Tiling {
  readonly sides: readonly (2 | 4)[];
  readonly counts: readonly number[];
  readonly perSample: number;
  /** Values in a transformed tile: one matrix product is made for each. */
  readonly points: number;
}

export function planTiling(outputSize: readonly number[]): Tiling {
  // On a tie the small tile wins: its transformed weights are smaller.
  const sides = outputSize.map((n) => (6 * Math.ceil(n / 4) < 4 * Math.ceil(n / 2) ? 4 : 2));
  const counts = outputSize.map((n, axis) => Math.ceil(n / sides[axis]));
  return {
    sides,
    counts,
    perSample: counts.reduce((a, b) => a * b),
    points: sides.reduce((product, side) => product * (side + 2), 1),
  };
}

export const matricesOf = (sides: Tiling['sides'], role: keyof WinogradMatrices): Matrix[] =>
  sides.map((side) => winogradMatrices[side][role]);

/** One sample of a batch. */
export interface Image {
  /** As z, y, x. */
  readonly size: readonly number[];
  readonly channels: number;
}

export function strides({ size, channels }: Image): number[] {
  return [size[0] * size[1] * size[2], size[1] * size[2], size[2], 1].map(
    (voxels) => voxels * channels * FLOAT_BYTES,
  );
}

/** A tile's first voxel, moved back by `pad`, and that voxel's offset in bytes. It may lie outside the image. */
export function locateTile(
  tiling: Tiling,
  tile: Int,
  image: Image,
  pad: number,
): Record<'z' | 'y' | 'x' | 'offset', Int> {
  const [sample, ...place] = tile.unravel(...tiling.counts);
  const [z, y, x] = place.map((index, axis) => index.mul(tiling.sides[axis]).sub(pad));
  const offset = [sample, z, y, x].reduce(
    (sum, index, axis) => sum.step(index, strides(image)[axis]),
    Int.of(0),
  );
  return { z, y, x, offset };
}

/** Transformed values lie point by point, `pointStride` bytes apart. */
export function readPoints(
  { sides }: Pick<Tiling, 'sides'>,
  start: Int,
  pointStride: number,
): Transform['readLine'] {
  return (z, y) => {
    const line = start.step(y.step(z, sides[1] + 2), (sides[2] + 2) * pointStride);
    return (x, vector) => Vec.load(line, x * pointStride + vector * VECTOR_BYTES);
  };
}

export function writePoints(
  { sides }: Pick<Tiling, 'sides'>,
  start: Int,
  pointStride: number,
): Transform['writeLine'] {
  const planeStride = (sides[1] + 2) * (sides[2] + 2) * pointStride;
  return (y, x) => {
    const line = start.step(x.step(y, sides[2] + 2), pointStride);
    return (z, vector, value) => value.store(line, z * planeStride + vector * VECTOR_BYTES);
  };
}

export interface TileLoad {
  readonly tiling: Tiling;
  readonly matrices: readonly Matrix[];
  readonly image: Image;
  readonly pad: number;
  readonly tile: Int;
  /** The first wanted channel of the batch's first voxel. */
  readonly from: Int;
  readonly channels: IntLike;
  /** Up to three floats past the channels are overwritten. */
  readonly to: Int;
  readonly pointStride: number;
  readonly scratch: Int;
}

/** Emits the transform of one tile of an image, with zeros beyond its edges. */
export function loadTile(load: TileLoad): void {
  const { tiling, matrices, image, scratch } = load;
  const [, zStride, yStride, xStride] = strides(image);
  const { offset: tileOffset, ...corner } = locateTile(tiling, load.tile, image, load.pad);
  inChannelGroups(load.channels, image.channels, (offset, channels) => {
    const ends = { from: load.from.add(tileOffset).add(offset), to: load.to.add(offset) };
    call({ ...corner, ...ends, scratch }, (given) =>
      transformTile({
        matrices,
        vectors: Math.ceil(channels / LANES),
        scratch: given.scratch,
        readLine(z, y) {
          const inside = given.z.add(z).within(image.size[0]).and(given.y.add(y).within(image.size[1]));
          const line = given.from.step(z, zStride).step(y, yStride);
          const voxels = range(matrices[2][0].length).map((x) =>
            line
              .add(x * xStride)
              .and(inside)
              .and(given.x.add(x).within(image.size[2])),
          );
          return (x, vector) => Vec.load(voxels[x], vector * VECTOR_BYTES);
        },
        writeLine: writePoints(tiling, given.to, load.pointStride),
      }),
    );
  });
}
