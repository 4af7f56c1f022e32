import { type GridPoints, pointPositions } from '@tomokit/pointcloud-features';
import { gridSpan } from '@tomokit/sconet';
import {
  type Affine,
  type Grid,
  type Random,
  TomokitError,
  type Vec3,
  applyAffine,
  drawUniform,
  multiplyAffines,
  perAxis,
  scalingAffine,
  spacingMm,
} from '@tomokit/volume';
import type { OrganPreprocessing, SlidingWindow } from './sconet/settings.js';

/** Places an axis-aligned scan in SCONet's normalised coordinates. */
export interface Frame {
  readonly unitMm: number;
  /** From RAS millimetres to the network's units, with the middle of the scan at 0. */
  readonly fromWorld: Affine;
  /** The scan's sides, in those units. */
  readonly extent: Vec3;
}

export interface Box {
  readonly low: Vec3;
  readonly high: Vec3;
}

/** The part of a frame that the network sees at once. A side where the scan ends is at infinity. */
export interface Window extends Box {
  readonly centre: Vec3;
  /** The factor by which the window is enlarged before the network sees it. */
  readonly zoom: number;
}

/** The least share of a window that its neighbour covers too. Their logits are blended there. */
export const windowOverlap = 0.25;
const maxWindows = 64;

export function frameOf({ size, affine }: Grid, settings: Pick<OrganPreprocessing, 'unitMm'>): Frame {
  const spacing = spacingMm(affine);
  const extentMm = perAxis((axis) => size[axis] * spacing[axis]);
  const unitMm = settings.unitMm === 'fit' ? Math.max(...extentMm) : settings.unitMm;
  // Half a voxel past the true middle, as the authors' weights expect.
  const centre = applyAffine(
    affine,
    perAxis((axis) => size[axis] / 2),
  );
  return {
    unitMm,
    fromWorld: scalingAffine(
      perAxis(() => 1 / unitMm),
      perAxis((axis) => -centre[axis] / unitMm),
    ),
    extent: perAxis((axis) => extentMm[axis] / unitMm),
  };
}

/** The same voxels, placed in the network's units. */
export function inFrame({ size, affine }: Grid, frame: Frame): Grid {
  return { size, affine: multiplyAffines(frame.fromWorld, affine) };
}

/** The model's sliding window. If it has none, a scan longer than the latent grid gets one along z. */
export function slidingFor({ extent }: Frame, { window }: OrganPreprocessing): SlidingWindow | null {
  return window ?? (extent[2] > gridSpan ? { side: 1, axes: 'z' } : null);
}

export const zoomOf = (sliding: SlidingWindow | null): number => (sliding?.rescaled ? 1 / sliding.side : 1);

/** How far a window's centre can move from the middle, either way. */
function travel({ extent }: Frame, sliding: SlidingWindow | null): Vec3 {
  return perAxis((axis) =>
    sliding?.axes.includes('xyz'[axis]) ? Math.max(0, extent[axis] - sliding.side) / 2 : 0,
  );
}

/** `place` runs from −1 to 1 along each axis. */
function windowAt(place: Vec3, reach: Vec3, sliding: SlidingWindow | null): Window {
  const side = sliding?.side ?? 0;
  const centre = perAxis((axis) => place[axis] * reach[axis]);
  const bound = (sign: number): Vec3 =>
    perAxis(
      (axis) => centre[axis] + sign * (reach[axis] === 0 || place[axis] === sign ? Infinity : side / 2),
    );
  return { centre, zoom: zoomOf(sliding), low: bound(-1), high: bound(1) };
}

/** Evenly spaced windows that cover the scan. */
export function coveringWindows(frame: Frame, sliding: SlidingWindow | null): Window[] {
  const reach = travel(frame, sliding);
  const stride = (sliding?.side ?? 1) * (1 - windowOverlap);
  const counts = perAxis((axis) => Math.ceil((2 * reach[axis]) / stride) + 1);
  const total = counts[0] * counts[1] * counts[2];
  if (total > maxWindows) {
    throw new TomokitError('too-large', `the scan needs ${total} windows, over ${maxWindows}: crop it`);
  }
  const [xs, ys, zs] = counts.map((length) =>
    Array.from({ length }, (_, i) => (length === 1 ? 0 : (2 * i) / (length - 1) - 1)),
  );
  return zs.flatMap((z) => ys.flatMap((y) => xs.map((x) => windowAt([x, y, z], reach, sliding))));
}

/** A random training window. Along each axis, a third lie at an end of the scan, as in prediction. */
export function drawWindow(random: Random, frame: Frame, sliding: SlidingWindow | null): Window {
  const place = perAxis(() => Math.min(1, Math.max(-1, drawUniform(random, -1.5, 1.5))));
  return windowAt(place, travel(frame, sliding), sliding);
}

/** How far the position that starts at `at` lies inside the box; 0 or less if it is outside. */
export function depthIn({ low, high }: Box, positions: Float64Array, at: number): number {
  let depth = Infinity;
  for (let axis = 0; axis < 3; axis++) {
    depth = Math.min(depth, positions[at + axis] - low[axis], high[axis] - positions[at + axis]);
  }
  return depth;
}

/** The indices of the x, y, z triples that lie in the box. */
export function pointsIn(box: Box, positions: Float64Array): Int32Array {
  const inside = new Int32Array(positions.length / 3);
  let count = 0;
  for (let n = 0; n < inside.length; n++) if (depthIn(box, positions, 3 * n) > 0) inside[count++] = n;
  return inside.subarray(0, count);
}

/** From a frame to the coordinates that the network gets in a window. */
export function centredOn({ centre, zoom }: Window): Affine {
  return scalingAffine(
    [zoom, zoom, zoom],
    perAxis((axis) => -zoom * centre[axis]),
  );
}

/** The network's input for some voxels of a grid that is placed in a frame. */
export function networkPositions({ grid, voxels }: GridPoints, view: Affine): Float32Array {
  const affine = multiplyAffines(view, grid.affine);
  return new Float32Array(pointPositions({ grid: { size: grid.size, affine }, voxels }));
}
