import type { View } from '@tomokit/report/internal';
import {
  type Grid,
  type Sphere,
  type Vec3,
  type WorldPoint,
  applyAffine,
  invertAffine,
  perAxis,
  spacingMm,
} from '@tomokit/volume';

/** CSS pixels from a pane's top left. */
export type Pixel = readonly [x: number, y: number];

export interface Camera {
  /** What lies in the middle of the pane. */
  readonly focus: WorldPoint;
  /** At 1 the whole scan fits. */
  readonly zoom: number;
}

/** Slices along a view's `through` axis, shown as one picture. */
export interface Slab {
  readonly first: number;
  readonly count: number;
}

interface Circle {
  readonly centre: Pixel;
  readonly radius: number;
}

/** How a slab lies on the screen. */
export interface Plane {
  readonly pixelsPerMm: number;
  toPixel(point: WorldPoint): Pixel;
  /** The point under a pixel, in the slab's middle or as deep as `level`. */
  toWorld(pixel: Pixel, level?: WorldPoint): WorldPoint;
  /** A canvas transform, from the slab's picture to the pane. */
  readonly transform: readonly [number, number, number, number, number, number];
  /** How far a point is from the slab; 0 within it. */
  gapMm(point: WorldPoint): number;
  /** The outline of what the slab holds of a sphere, if anything. */
  cut(sphere: Sphere): Circle | undefined;
}

const dot = (a: Vec3, b: Vec3): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const plus = (a: Vec3, times: number, b: Vec3): Vec3 => perAxis((axis) => a[axis] + times * b[axis]);
const unit = (a: Vec3): Vec3 => perAxis((axis) => a[axis] / Math.hypot(...a));
const without = (a: Vec3, direction: Vec3): Vec3 => plus(a, -dot(a, direction), direction);
export const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);

export const indexOf = ({ affine }: Grid, point: WorldPoint): Vec3 =>
  applyAffine(invertAffine(affine), point);

export function nearestVoxel(grid: Grid, point: WorldPoint): Vec3 {
  const index = indexOf(grid, point);
  return perAxis((axis) => clamp(Math.round(index[axis]), 0, grid.size[axis] - 1));
}

export function isInside(grid: Grid, point: WorldPoint): boolean {
  return indexOf(grid, point).every((at, axis) => at >= -0.5 && at <= grid.size[axis] - 0.5);
}

export const isInPane = (pixel: Pixel, pane: Pixel): boolean =>
  pixel.every((at, axis) => at >= 0 && at <= pane[axis]);

/** The point moved along one of the grid's axes onto a slice, or onto the nearest that exists. */
export function onSlice(grid: Grid, point: WorldPoint, through: number, slice: number): WorldPoint {
  const index = indexOf(grid, point);
  return applyAffine(
    grid.affine,
    perAxis((axis) => (axis === through ? clamp(slice, 0, grid.size[axis] - 1) : index[axis])),
  );
}

/** The slices within half of `thicknessMm` of the one that holds the point. */
export function slabAt(grid: Grid, { through }: View, point: WorldPoint, thicknessMm: number): Slab {
  const slice = nearestVoxel(grid, point)[through];
  const reach = Math.floor(thicknessMm / 2 / spacingMm(grid.affine)[through]);
  const first = Math.max(0, slice - reach);
  return { first, count: Math.min(grid.size[through], slice + reach + 1) - first };
}

/** Lays out a slab of the grid's own slices, true to scale even if sheared. The grid is in RAS order. */
export function planeOf(grid: Grid, view: View, slab: Slab, { focus, zoom }: Camera, pane: Pixel): Plane {
  const step = (axis: number): Vec3 => perAxis((row) => grid.affine[4 * row + axis]);
  const up = unit(step(view.down));
  const left = unit(without(step(view.across), up));
  const normal = unit(without(without(step(view.through), up), left));
  const extentMm = (direction: Vec3): number =>
    [view.across, view.down].reduce(
      (sum, axis) => sum + Math.abs(dot(step(axis), direction)) * grid.size[axis],
      0,
    );
  const pixelsPerMm = zoom * 0.92 * Math.min(pane[0] / extentMm(left), pane[1] / extentMm(up));
  const corner = applyAffine(
    grid.affine,
    perAxis((axis) => (axis === view.through ? slab.first + (slab.count - 1) / 2 : -0.5)),
  );
  const sliceMm = dot(step(view.through), normal);
  const halfDepthMm = (sliceMm * slab.count) / 2;
  const depthMm = (point: WorldPoint): number => dot(plus(point, -1, corner), normal);
  // A projection follows the grid's axis, which leans if the gantry was tilted.
  const lean = without(step(view.through), normal);
  const slicesDeep = (point: WorldPoint): number =>
    clamp(depthMm(point), -halfDepthMm, halfDepthMm) / sliceMm;

  const shift = (by: Vec3): Pixel => [-dot(by, left) * pixelsPerMm, -dot(by, up) * pixelsPerMm];
  function toPixel(point: WorldPoint): Pixel {
    const [x, y] = shift(plus(plus(point, -slicesDeep(point), lean), -1, focus));
    return [pane[0] / 2 + x, pane[1] / 2 + y];
  }
  const gapMm = (point: WorldPoint): number => Math.max(0, Math.abs(depthMm(point)) - halfDepthMm);

  return {
    pixelsPerMm,
    toPixel,
    gapMm,
    transform: [...shift(step(view.across)), ...shift(step(view.down)), ...toPixel(corner)],
    toWorld([x, y], level = corner) {
      const middle = plus(plus(focus, depthMm(level) - depthMm(focus), normal), slicesDeep(level), lean);
      return plus(plus(middle, (pane[0] / 2 - x) / pixelsPerMm, left), (pane[1] / 2 - y) / pixelsPerMm, up);
    },
    cut({ centre, radiusMm }) {
      const squared = radiusMm ** 2 - gapMm(centre) ** 2;
      return squared > 0 ? { centre: toPixel(centre), radius: Math.sqrt(squared) * pixelsPerMm } : undefined;
    },
  };
}
