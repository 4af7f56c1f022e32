// Where a resampled volume's voxels are, and where each of them reads.
import { checkChoice, checkNumbers } from '@tomokit/ops3d/internal';
import {
  type Affine,
  type Grid,
  type Vec3,
  TomokitError,
  createGrid,
  invertAffine,
  multiplyAffines,
  perAxis,
  scalingAffine,
  voxelCount,
  withSpacing,
} from '@tomokit/volume';
import { checkGrid, checkOptions, clamp } from '@tomokit/volume/internal';

/** Nearest, linear, or the interpolating cubic B-spline, as in SciPy. */
export type Order = 0 | 1 | 3;

/**
 * `centres` keeps the box: voxel i reads (i + ½)·old/new − ½, as in scikit-image and nnU-Net.
 * `corners` keeps the first and last voxels in place: i reads i·(old − 1)/(new − 1), as in SciPy's `zoom`.
 */
export type Alignment = 'centres' | 'corners';

/** Where the new voxels are. Give one of `spacingMm`, `size` and `grid`. */
export interface ResampleTarget {
  /** Keeps the field of view, with the whole number of voxels that comes nearest to this spacing. */
  readonly spacingMm?: number | Vec3;
  /** Keeps the field of view, with this many voxels. */
  readonly size?: Vec3;
  /** Any grid, matched in world space. */
  readonly grid?: Grid;
  /** For `spacingMm` and `size`. Default `centres`. */
  readonly align?: Alignment;
}

const perAxisOf = <Value extends number>(value: Value | readonly Value[]): readonly Value[] =>
  typeof value === 'number' ? [value, value, value] : value;

export function ordersOf(order: Order | readonly Order[], choices: readonly Order[]): readonly Order[] {
  const orders = perAxisOf(order);
  for (const axis of [0, 1, 2]) checkChoice('order', orders?.[axis], choices);
  return orders;
}

function stepOf(length: number, newLength: number, align: Alignment): number {
  // A single voxel has no corners to keep, and must keep a thickness.
  return align === 'corners' && length > 1 && newLength > 1
    ? (length - 1) / (newLength - 1)
    : length / newLength;
}

/**
 * The continuous index that each voxel reads when an axis changes its length; at order 0, the nearest whole one.
 * The arithmetic is SciPy's, so a position midway between two voxels falls as it does there.
 */
export function resizePositions(
  length: number,
  newLength: number,
  { align = 'centres', order = 1 }: { align?: Alignment; order?: Order } = {},
): Float64Array {
  checkNumbers({ length, newLength }, { least: 1, whole: true });
  const step = stepOf(length, newLength, align);
  const positions = new Float64Array(newLength).map((_, i) =>
    align === 'corners' ? i * step : (i + 0.5) * step - 0.5,
  );
  return order === 0 ? positions.map((position) => nearest(position, length)) : positions;
}

const nearest = (position: number, length: number): number =>
  clamp(Math.floor(position + 0.5), 0, length - 1);

/** The grid that `resampleVolume` and `resampleLabelMap` fill. */
export function resampledGrid(from: Grid, target: ResampleTarget): Grid {
  checkGrid(from, 'the volume');
  checkOptions(target, '{ spacingMm: 1.5 }');
  const { spacingMm, grid, align = 'centres' } = target;
  checkChoice('align', align, ['centres', 'corners']);
  if ([spacingMm, target.size, grid].filter((given) => given !== undefined).length !== 1)
    throw new TomokitError('bad-argument', 'give one of spacingMm, size and grid');
  if (grid !== undefined) {
    checkGrid(grid, 'the grid');
    return grid;
  }
  const wanted = target.size ?? withSpacing(from, perAxisOf(spacingMm!) as Vec3).size;
  const { size } = createGrid({ size: wanted, affine: from.affine, space: 'RAS' });
  if (size.join() === from.size.join()) return { size, affine: from.affine, source: from.source };
  const step = perAxis((axis) => stepOf(from.size[axis], size[axis], align));
  const first = perAxis((axis) => (align === 'corners' ? 0 : step[axis] / 2 - 0.5));
  return { size, affine: multiplyAffines(from.affine, scalingAffine(step, first)) };
}

/** Refuses a result that no array could hold, as from a spacing in metres. */
export function checkedGrid(from: Grid, target: ResampleTarget): Grid {
  const grid = resampledGrid(from, target);
  if (voxelCount(grid) < 2 ** 31) return grid;
  throw new TomokitError(
    'too-large',
    `a grid of ${grid.size.join('×')} has 2³¹ voxels or more: raise the spacing`,
  );
}

/** From a voxel of `to` to its continuous index in `from`. */
export const indexAffine = (from: Grid, to: Grid): Affine =>
  multiplyAffines(invertAffine(from.affine), to.affine);

/** For each axis, where the voxels of `to` lie in `from`. Undefined unless the two grids have the same axes. */
export function axisPositions(from: Grid, to: Grid): Float64Array[] | undefined {
  const m = indexAffine(from, to);
  // A product of affines leaves rounding where zeros belong.
  if ([1, 2, 4, 6, 8, 9].some((i) => Math.abs(m[i]) >= 1e-10)) return undefined;
  return to.size.map((length, axis) =>
    new Float64Array(length).map((_, i) => m[5 * axis] * i + m[4 * axis + 3]),
  );
}

/** As `axisPositions`, for a `ResampleTarget`. Along an axis of order 0, positions are rounded to voxels. */
export function targetPositions(
  from: Grid,
  to: Grid,
  { grid, align }: ResampleTarget,
  orders: readonly Order[],
): Float64Array[] | undefined {
  if (!grid)
    return orders.map((order, axis) => resizePositions(from.size[axis], to.size[axis], { align, order }));
  return axisPositions(from, to)?.map((positions, axis) =>
    // Rounding in an affine must not decide a tie.
    orders[axis] === 0 ? positions.map((position) => nearest(position + 1e-4, from.size[axis])) : positions,
  );
}

/** Along one axis: the two voxels that each position lies between, and the second's weight. */
export interface Neighbours {
  readonly below: Int32Array;
  readonly above: Int32Array;
  readonly weight: Float64Array;
}

export function neighboursOf(positions: Float64Array, length: number): Neighbours {
  const within = positions.map((position) => clamp(position, 0, length - 1));
  return {
    below: Int32Array.from(within, Math.floor),
    above: Int32Array.from(within, Math.ceil),
    weight: within.map((position) => position % 1),
  };
}
