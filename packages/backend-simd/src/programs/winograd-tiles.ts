import { type Matrix, type Tiling, type WinogradMatrices, winogradMatrices } from '@tomokit/ops3d/kernels';
import {
  FLOAT_BYTES,
  Int,
  type IntLike,
  Vec,
  ZERO_BYTES,
  call,
  range,
  vectorLanes,
} from '@tomokit/wasm-emit';
import { type Transform, transformTile } from './winograd-transform.js';
import { GROUP_CHANNELS, inChannelGroups } from './split.js';

export const matricesOf = (
  { spans, taps, strides }: Pick<Tiling, 'spans' | 'taps' | 'strides'>,
  role: keyof WinogradMatrices,
): Matrix[] => spans.map((span, axis) => winogradMatrices(span, taps[axis], strides[axis])[role]);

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

const stepOf = ({ sides, strides }: Tiling, axis: number, isInput: unknown): number =>
  sides[axis] * (isInput ? strides[axis] : 1);

/** Whether an image is too large for the cache, so that each tile should prefetch the next one's voxels. */
export const isUncached = (image: Image): boolean => strides(image)[0] > 2 ** 21;

/**
 * A tile's first voxel and its byte offset: in the output, or in the input if the padding `before` is given.
 * The voxel may lie outside the image.
 */
export function locateTile(
  tiling: Tiling,
  tile: Int,
  image: Image,
  before?: readonly number[],
): Record<'z' | 'y' | 'x' | 'offset', Int> {
  const [sample, ...place] = tile.unravel(...tiling.counts);
  const [z, y, x] = place.map((index, axis) =>
    index.mul(stepOf(tiling, axis, before)).sub(before?.[axis] ?? 0),
  );
  const offset = [sample, z, y, x].reduce(
    (sum, index, axis) => sum.step(index, strides(image)[axis]),
    Int.of(0),
  );
  return { z, y, x, offset };
}

/** Transformed values lie point by point, `pointStride` bytes apart. */
export function readPoints(
  { spans }: Pick<Tiling, 'spans'>,
  start: Int,
  pointStride: number,
): Transform['readLine'] {
  return (z) => (y) => {
    const line = start.step(y.step(z, spans[1]), spans[2] * pointStride);
    return (x, vector) => Vec.load(line, x * pointStride + vector * vectorLanes() * FLOAT_BYTES);
  };
}

export function writePoints(
  { spans }: Pick<Tiling, 'spans'>,
  start: Int,
  pointStride: number,
): Transform['writeLine'] {
  const planeStride = spans[1] * spans[2] * pointStride;
  return (y) => (x) => {
    const line = start.step(x.step(y, spans[2]), pointStride);
    return (z, vector, value) => value.store(line, z * planeStride + vector * vectorLanes() * FLOAT_BYTES);
  };
}

interface TileLoad {
  readonly tiling: Tiling;
  readonly matrices: readonly Matrix[];
  readonly image: Image;
  readonly before?: readonly number[];
  readonly tile: Int;
  /** The first wanted channel of the batch's first voxel. */
  readonly from: Int;
  readonly channels: IntLike;
  /** It needs room for `paddedChannels`. */
  readonly to: Int;
  readonly pointStride: number;
  readonly scratch: Int;
}

/** Emits the transform of one tile of an image, with zeros beyond its edges. */
export function loadTile(load: TileLoad): void {
  const { tiling, matrices, image, scratch } = load;
  const [, zStride, yStride, xStride] = strides(image);
  const { offset: tileOffset, ...corner } = locateTile(tiling, load.tile, image, load.before);
  const [width, step] = [matrices[2][0].length, stepOf(tiling, 2, load.before)];
  // If a line fits in the heap's leading zeros, one masked address serves it all. It must not be negative.
  const fitsZeros =
    Math.max(width + GROUP_CHANNELS / image.channels, load.before?.[2] ?? 0) * xStride <= ZERO_BYTES;
  inChannelGroups(load.channels, image.channels, (offset, channels) => {
    const ends = { from: load.from.add(tileOffset).add(offset), to: load.to.add(offset) };
    call({ ...corner, ...ends, scratch }, (given) => {
      const masks = range(width).map((x) => given.x.add(x).within(image.size[2]));
      transformTile({
        matrices,
        vectors: Math.ceil(channels / vectorLanes()),
        scratch: given.scratch,
        readLine(z) {
          const [plane, inPlane] = [given.from.step(z, zStride), given.z.add(z).within(image.size[0])];
          return (y) => {
            const line = plane.step(y, yStride);
            const inside = inPlane.and(given.y.add(y).within(image.size[1]));
            if (isUncached(image)) for (const x of range(step)) line.prefetch((width + x) * xStride);
            const masked = line.and(inside);
            const voxels = masks.map((mask, x) =>
              (fitsZeros ? masked : line.add(x * xStride).and(inside)).and(mask),
            );
            return (x, vector) =>
              Vec.load(voxels[x], (fitsZeros ? x * xStride : 0) + vector * vectorLanes() * FLOAT_BYTES);
          };
        },
        writeLine: writePoints(tiling, given.to, load.pointStride),
      });
    });
  });
}
