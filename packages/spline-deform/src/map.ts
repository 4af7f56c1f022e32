import { checkPoint } from '@tomokit/ops3d/internal';
import {
  type Affine,
  type Grid,
  type Vec3,
  type WorldPoint,
  applyAffine,
  invertAffine,
  perAxis,
  scalingAffine,
} from '@tomokit/volume';
import { checkList } from '@tomokit/volume/internal';
import { subtractDisplacements } from './lattice.js';
import { type Frame, type Patch, frameOf } from './patch.js';
import { type Warp, checkWarp } from './warp.js';

const even = [1, 1, 1] as const;

/** Takes the spline's displacement off an offset from the patch's centre. */
export function undeform(offset: Vec3, { extentMm }: Frame, { displacementsMm }: Warp): Vec3 {
  if (!displacementsMm) return offset;
  const moved = Float64Array.of(...offset);
  subtractDisplacements(moved, displacementsMm, extentMm);
  return [moved[0], moved[1], moved[2]];
}

/** The derivative of `undeform`, as the linear part of an affine. */
export function undeformJacobian(offset: Vec3, frame: Frame, warp: Warp): Affine {
  const stepMm = 1e-5;
  const jacobian = scalingAffine([0, 0, 0]);
  const here = undeform(offset, frame, warp);
  for (let column = 0; column < 3; column++) {
    const nudged = perAxis((axis) => offset[axis] + (axis === column ? stepMm : 0));
    const there = undeform(nudged, frame, warp);
    for (let row = 0; row < 3; row++) jacobian[4 * row + column] = (there[row] - here[row]) / stepMm;
  }
  return jacobian;
}

/** Takes the shift, rotation and zoom off a point of the patch, which leaves an offset from its centre. */
export function unturn(
  point: Vec3,
  { centre }: Frame,
  { shiftMm, rotation: r, zoom, stretch = even }: Warp,
): Vec3 {
  const x = (point[0] - centre[0] - shiftMm[0]) / (zoom * stretch[0]);
  const y = (point[1] - centre[1] - shiftMm[1]) / (zoom * stretch[1]);
  const z = (point[2] - centre[2] - shiftMm[2]) / (zoom * stretch[2]);
  return [r[0] * x + r[3] * y + r[6] * z, r[1] * x + r[4] * y + r[7] * z, r[2] * x + r[5] * y + r[8] * z];
}

/** The inverse of `unturn`. */
export function turn(
  [x, y, z]: Vec3,
  { centre }: Frame,
  { shiftMm, rotation: r, zoom, stretch = even }: Warp,
): WorldPoint {
  return perAxis(
    (i) => centre[i] + shiftMm[i] + zoom * stretch[i] * (r[3 * i] * x + r[3 * i + 1] * y + r[3 * i + 2] * z),
  );
}

type Move = (point: Vec3) => Vec3;

/** Applies the affine map `move` to each x, y, z in place, calling it only four times. */
function moveAll(points: Float64Array, move: Move): void {
  const origin = move([0, 0, 0]);
  const [a, b, c] = [0, 1, 2].map((along) =>
    move(perAxis((axis) => +(axis === along))).map((to, axis) => to - origin[axis]),
  );
  for (let at = 0; at < points.length; at += 3) {
    const x = points[at];
    const y = points[at + 1];
    const z = points[at + 2];
    for (let axis = 0; axis < 3; axis++)
      points[at + axis] = origin[axis] + a[axis] * x + b[axis] * y + c[axis] * z;
  }
}

/** `sourcePoints` of x, y, z triples, in place. `toFrame` and `fromFrame` lead into the frame and out. */
export function unwarp(
  points: Float64Array,
  frame: Frame,
  warp: Warp,
  toFrame: Affine,
  fromFrame: Affine,
): void {
  moveAll(points, (point) => unturn(applyAffine(toFrame, point), frame, warp));
  if (warp.displacementsMm) subtractDisplacements(points, warp.displacementsMm, frame.extentMm);
  moveAll(points, (offset) =>
    applyAffine(
      fromFrame,
      perAxis((axis) => frame.centre[axis] + offset[axis]),
    ),
  );
}

/** Maps points of the warped patch to the points of the scan that they show, both in world mm. */
export function sourcePoints(points: readonly WorldPoint[], patch: Patch | Grid, warp: Warp): WorldPoint[] {
  checkList(points, 'the points');
  for (const point of points) checkPoint(point, 'the point');
  const frame = frameOf(patch);
  checkWarp(warp);
  const flat = new Float64Array(3 * points.length);
  points.forEach((point, n) => flat.set(point, 3 * n));
  unwarp(flat, frame, warp, invertAffine(frame.toWorld), frame.toWorld);
  return points.map((_, n) => [flat[3 * n], flat[3 * n + 1], flat[3 * n + 2]]);
}

/** Maps one point of the warped patch to the point of the scan that it shows, both in world mm. */
export const sourcePoint = (point: WorldPoint, patch: Patch | Grid, warp: Warp): WorldPoint =>
  sourcePoints([point], patch, warp)[0];
