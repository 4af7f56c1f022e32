import { checkChoice, checkNumbers, checkPoint, eachAxis } from '@tomokit/ops3d/internal';
import { TomokitError, type Vec3, perAxis } from '@tomokit/volume';
import { checkOptions, roundHalfToEven } from '@tomokit/volume/internal';

/** The size and the overlap of tiles. Lists are for x, y and z. */
export interface TileOptions {
  /** The sides of the box that the model sees. Default 48. */
  readonly tileVoxels?: number | Vec3;
  /**
   * `crop` (the default) takes each voxel from one tile. `hann` and `gaussian` average the tiles that hold it, with
   * most weight on their middles. `gaussian` is nnU-Net's, and both place tiles as it does.
   */
  readonly blend?: 'crop' | 'hann' | 'gaussian';
  /** For `crop`: dropped from each face of the prediction, so neighbours overlap by twice this. Default 8. */
  readonly marginVoxels?: number | Vec3;
  /** For `crop`: moves tiles that would reach beyond the volume into it, as blended ones always are. */
  readonly keepInside?: boolean;
  /** For blending: the least share of its side that a tile has in common with the next. Default 0.5. */
  readonly overlap?: number;
  /** For blending: where the tiles start along each axis, rising, in place of `overlap`. */
  readonly starts?: readonly (readonly number[])[];
}

/** A box of voxels. */
export interface Box {
  readonly start: Vec3;
  readonly size: Vec3;
}

/** One position of the sliding window. */
export interface Tile {
  /** What the model sees. It may reach beyond the volume. */
  readonly input: Box;
  /** What is kept of the prediction. It lies in the volume. With `crop`, each voxel is in exactly one such box. */
  readonly kept: Box;
}

/** A tile along one axis: where it starts, and the run of voxels that it keeps. */
interface Span {
  readonly start: number;
  readonly first: number;
  readonly end: number;
}

/** The options with their defaults, checked. */
export function tilingOf(
  options: TileOptions,
): Required<Pick<TileOptions, 'blend' | 'overlap'>> & Record<'margins' | 'sides', number[]> {
  checkOptions(options, '{ tileVoxels: 48 }');
  const { tileVoxels = 48, blend = 'crop', overlap = 0.5, marginVoxels = 8 } = options;
  checkChoice('blend', blend, ['crop', 'hann', 'gaussian']);
  checkNumbers({ overlap }, { most: 0.99 });
  if (blend === 'crop' && (options.overlap !== undefined || options.starts))
    throw new TomokitError('bad-argument', "overlap and starts need a blend of 'hann' or 'gaussian'");
  const margins = eachAxis('marginVoxels', blend === 'crop' ? marginVoxels : 0, 0);
  return { blend, overlap, margins, sides: eachAxis('tileVoxels', tileVoxels) };
}

const centred = (length: number, side: number): number => 0 - Math.floor((side - length) / 2);

function croppedSpans(length: number, side: number, margin: number, keepInside = false): Span[] {
  if (keepInside && length <= side) return [{ start: centred(length, side), first: 0, end: length }];
  const stride = side - 2 * margin;
  if (stride < 1) {
    throw new TomokitError(
      'bad-argument',
      `a margin of ${margin} voxels on each face leaves nothing of a tile of ${side}`,
    );
  }
  const count = Math.ceil(length / stride);
  return Array.from({ length: count }, (_, i) => {
    const corner = i * stride + centred(length, count * stride);
    const start = keepInside ? Math.min(Math.max(corner - margin, 0), length - side) : corner - margin;
    return { start, first: Math.max(corner, 0), end: Math.min(corner + stride, length) };
  });
}

function evenStarts(length: number, side: number, overlap: number): number[] {
  if (length <= side) return [centred(length, side)];
  const gaps = Math.ceil((length - side) / Math.max(side * (1 - overlap), 1));
  return Array.from({ length: gaps + 1 }, (_, i) => roundHalfToEven(i * ((length - side) / gaps)));
}

function blendedSpans(length: number, side: number, starts: readonly number[] = []): Span[] {
  const spans = starts.map((start) => ({
    start,
    first: Math.max(start, 0),
    end: Math.min(start + side, length),
  }));
  const follows = ({ start, first, end }: Span, i: number): boolean =>
    Number.isInteger(start) &&
    first < end &&
    (i ? start > starts[i - 1] && first <= spans[i - 1].end : first === 0);
  if (spans.every(follows) && spans.at(-1)?.end === length) return spans;
  throw new TomokitError(
    'bad-argument',
    `tiles of ${side} that start at [${starts.join(', ')}] do not cover ${length} voxels in order`,
  );
}

/** The tiles along x, y and z. Each combination of them is one tile. */
export function planSpans(size: Vec3, options: TileOptions): Span[][] {
  checkPoint(size, 'the size');
  checkNumbers({ width: size[0], height: size[1], depth: size[2] }, { least: 1, whole: true });
  const { blend, overlap, margins, sides } = tilingOf(options);
  const { keepInside, starts } = options;
  return sides.map((side, axis) =>
    blend === 'crop'
      ? croppedSpans(size[axis], side, margins[axis], keepInside)
      : blendedSpans(size[axis], side, starts ? starts[axis] : evenStarts(size[axis], side, overlap)),
  );
}

/** Covers a volume of `size` with tiles, centred on it, with x fastest. */
export function planTiles(size: Vec3, options: TileOptions = {}): Tile[] {
  const [xs, ys, zs] = planSpans(size, options);
  const { sides } = tilingOf(options);
  return zs
    .flatMap((z) => ys.flatMap((y) => xs.map((x) => [x, y, z])))
    .map((along) => ({
      input: { start: perAxis((axis) => along[axis].start), size: perAxis((axis) => sides[axis]) },
      kept: {
        start: perAxis((axis) => along[axis].first),
        size: perAxis((axis) => along[axis].end - along[axis].first),
      },
    }));
}
