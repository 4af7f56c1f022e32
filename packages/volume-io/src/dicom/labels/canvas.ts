// Frames and contours are drawn row by row, in their own planes, onto a grid of any axis order.
import { type Grid, TomokitError, type Vec3, applyAffine, invertAffine, spacingMm } from '@tomokit/volume';
import { roundingMm } from '../depths.js';

/** The grid to draw on. For a DICOM scan, `slices` has each slice's RAS position and z index. */
export interface Target {
  readonly grid: Grid;
  readonly slices?: readonly { readonly position: Vec3; readonly index: number }[];
}

/** A segment's voxels, run-length coded as (first index, count) pairs along the axis with this stride. */
export interface Runs {
  readonly stride: number;
  readonly runs: number[];
  voxels: number;
  /** The number of voxels that fell outside the grid. */
  outside: number;
}

/** Draws `length` voxels from `x` on, in row `y` of a sheet (one SEG frame, or one contour's plane). */
type Draw = (segment: number, sheet: number, y: number, x: number, length: number) => void;

export interface Canvas {
  readonly draw: Draw;
  /** For each sheet, the number of its slice. Neighbouring slices have neighbouring numbers. */
  readonly slices: number[];
  readonly drawn: Map<number, Runs>;
}

export const offGrid = (fault: string): TomokitError =>
  new TomokitError(
    'grid-mismatch',
    `${fault}; check that it belongs to this scan, or resample it (--resample)`,
  );

/** How far from a voxel's centre, in voxels, rounding may put a position. */
export const slackOf = ({ affine }: Grid, axis: number): number =>
  Math.min(0.45, Math.max(0.25, (2 * roundingMm) / spacingMm(affine)[axis]));

/** The index of the value nearest to `wanted` in an ascending list. A tie gives the lower index. */
function nearest(values: readonly number[], wanted: number): number {
  let [low, high] = [0, values.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] + values[middle + 1] < 2 * wanted - 1e-6) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Each sheet's index along the axis: that of the DICOM slice it lies on, or else of a grid plane. */
function indicesOf({ grid, slices = [] }: Target, axis: number, depths: readonly number[]): number[] {
  const [toIndex, slack] = [invertAffine(grid.affine), slackOf(grid, axis)];
  const stated = slices.map(({ position }) => applyAffine(toIndex, position)[axis]);
  return depths.map((depth) => {
    const slice = nearest(stated, depth);
    if (Math.abs(stated[slice] - depth) <= slack) return slices[slice].index;
    if (Math.abs(depth - Math.round(depth)) <= slack) return Math.round(depth) + 0;
    throw offGrid("it is drawn between the scan's slices");
  });
}

/**
 * For sheets at these `depths` along the last of `axes`. A plane that was interpolated between uneven slices takes
 * the labels of the nearest one.
 */
export function canvasOn(target: Target, axes: Vec3, depths: readonly number[]): Canvas {
  const { size } = target.grid;
  const [columns, rows, planes] = axes.map((axis) => size[axis]);
  const [stride, rowStride, planeStride] = axes.map((axis) => [1, size[0], size[0] * size[1]][axis]);
  const slices = axes[2] === 2 ? target.slices : undefined;
  const indices = indicesOf({ grid: target.grid, slices }, axes[2], depths);
  const own = slices?.map(({ index }) => index) ?? Array.from({ length: planes }, (_, plane) => plane);
  const known = [...new Set([...own, ...indices])].sort((a, b) => a - b);
  const planesOf = known.map((): number[] => []);
  for (let plane = 0; plane < planes; plane++) planesOf[nearest(known, plane)].push(plane);
  const numbers = indices.map((index) => nearest(known, index));
  const drawn = new Map<number, Runs>();
  const draw: Draw = (segment, sheet, y, x, length) => {
    if (!drawn.has(segment)) drawn.set(segment, { stride, runs: [], voxels: 0, outside: 0 });
    const into = drawn.get(segment)!;
    const first = Math.max(0, x);
    const isWithin = y >= 0 && y < rows && indices[sheet] >= 0 && indices[sheet] < planes;
    const count = isWithin ? Math.max(0, Math.min(columns, x + length) - first) : 0;
    into.outside += length - count;
    if (count === 0) return;
    for (const plane of planesOf[numbers[sheet]]) {
      into.runs.push(first * stride + y * rowStride + plane * planeStride, count);
      into.voxels += count;
    }
  };
  return { draw, slices: numbers, drawn };
}
