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

/** `sourcePoint` within a frame. */
function unwarp(point: Vec3, frame: Frame, warp: Warp): Vec3 {
  const offset = undeform(unturn(point, frame, warp), frame, warp);
  return [frame.centre[0] + offset[0], frame.centre[1] + offset[1], frame.centre[2] + offset[2]];
}

/** Maps points of the warped patch to the points of the scan that they show, both in world mm. */
export function sourcePoints(points: readonly WorldPoint[], patch: Patch | Grid, warp: Warp): WorldPoint[] {
  checkList(points, 'the points');
  for (const point of points) checkPoint(point, 'the point');
  const frame = frameOf(patch);
  checkWarp(warp);
  const toFrame = invertAffine(frame.toWorld);
  return points.map((point) => applyAffine(frame.toWorld, unwarp(applyAffine(toFrame, point), frame, warp)));
}

/** Maps one point of the warped patch to the point of the scan that it shows, both in world mm. */
export const sourcePoint = (point: WorldPoint, patch: Patch | Grid, warp: Warp): WorldPoint =>
  sourcePoints([point], patch, warp)[0];
