import { checkPoint } from '@tomokit/ops3d/internal';
import { type Affine, type Vec3, type WorldPoint, perAxis, scalingAffine } from '@tomokit/volume';
import { displacementAt, latticeSide } from './lattice.js';
import { type Patch, checkPatch } from './patch.js';
import { type Warp, checkWarp } from './warp.js';

/** Takes the spline's displacement off an offset from the patch's centre. */
export function undeform(offset: Vec3, patch: Patch, { displacementsMm }: Warp): Vec3 {
  if (!displacementsMm) return offset;
  const side = latticeSide(displacementsMm);
  const middle = (side - 1) / 2;
  const perMm = (side - 1) / (patch.sideVoxels * patch.voxelMm);
  const moved = displacementAt(
    displacementsMm,
    side,
    middle + offset[0] * perMm,
    middle + offset[1] * perMm,
    middle + offset[2] * perMm,
  );
  return [offset[0] - moved[0], offset[1] - moved[1], offset[2] - moved[2]];
}

/** The derivative of `undeform`, as the linear part of an affine. */
export function undeformJacobian(offset: Vec3, patch: Patch, warp: Warp): Affine {
  const stepMm = 1e-5;
  const jacobian = scalingAffine([0, 0, 0]);
  const here = undeform(offset, patch, warp);
  for (let column = 0; column < 3; column++) {
    const nudged = perAxis((axis) => offset[axis] + (axis === column ? stepMm : 0));
    const there = undeform(nudged, patch, warp);
    for (let row = 0; row < 3; row++) jacobian[4 * row + column] = (there[row] - here[row]) / stepMm;
  }
  return jacobian;
}

/** Takes the shift, rotation and zoom off a point of the patch, which leaves an offset from its centre. */
export function unturn(point: WorldPoint, { centre }: Patch, { shiftMm, rotation: r, zoom }: Warp): Vec3 {
  const x = (point[0] - centre[0] - shiftMm[0]) / zoom;
  const y = (point[1] - centre[1] - shiftMm[1]) / zoom;
  const z = (point[2] - centre[2] - shiftMm[2]) / zoom;
  return [r[0] * x + r[3] * y + r[6] * z, r[1] * x + r[4] * y + r[7] * z, r[2] * x + r[5] * y + r[8] * z];
}

/** The inverse of `unturn`. */
export function turn([x, y, z]: Vec3, { centre }: Patch, { shiftMm, rotation: r, zoom }: Warp): WorldPoint {
  return perAxis((i) => centre[i] + shiftMm[i] + zoom * (r[3 * i] * x + r[3 * i + 1] * y + r[3 * i + 2] * z));
}

/** `sourcePoint` without its checks, for the thousands of knots of a patch. */
export function unwarp(point: WorldPoint, patch: Patch, warp: Warp): WorldPoint {
  const offset = undeform(unturn(point, patch, warp), patch, warp);
  return [patch.centre[0] + offset[0], patch.centre[1] + offset[1], patch.centre[2] + offset[2]];
}

/** The point of the scan that a point of the warped patch shows. */
export function sourcePoint(point: WorldPoint, patch: Patch, warp: Warp): WorldPoint {
  checkPoint(point, 'the point');
  checkPatch(patch);
  checkWarp(warp);
  return unwarp(point, patch, warp);
}
