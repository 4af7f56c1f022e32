import { checkNumbers, checkPoint } from '@tomokit/ops3d/internal';
import {
  type Grid,
  type Sphere,
  type Vec3,
  type WorldPoint,
  affineDeterminant,
  applyAffine,
  distanceBetween,
  invertAffine,
  perAxis,
} from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { turn, undeform, undeformJacobian } from './map.js';
import { type Frame, type Patch, frameOf } from './patch.js';
import { type Warp, checkWarp, largestDisplacementMm } from './warp.js';

const toleranceMm = 1e-6;

interface Attempt {
  readonly offset: Vec3;
  readonly missMm: number;
}

/** Newton's method, halving each step until it helps. It can stall in a fold. */
function descend(start: Vec3, target: Vec3, frame: Frame, warp: Warp): Attempt {
  const attempt = (offset: Vec3): Attempt => ({
    offset,
    missMm: distanceBetween(undeform(offset, frame, warp), target),
  });
  let best = attempt(start);
  for (let iteration = 0; iteration < 40 && best.missMm > toleranceMm; iteration++) {
    const { offset, missMm } = best;
    const jacobian = undeformJacobian(offset, frame, warp);
    if (affineDeterminant(jacobian) === 0) break;
    const reached = undeform(offset, frame, warp);
    const gap = perAxis((axis) => target[axis] - reached[axis]);
    const step = applyAffine(invertAffine(jacobian), gap);
    for (let share = 1; share > 1e-3 && best.missMm === missMm; share /= 2) {
      const next = attempt(perAxis((axis) => offset[axis] + share * step[axis]));
      if (next.missMm < missMm) best = next;
    }
    if (best.missMm === missMm) break;
  }
  return best;
}

/**
 * Where a point of the scan appears in the warped patch: the inverse of `sourcePoint`.
 * Where the warp folds, the point appears more than once, and this gives one of those places.
 */
export function carryPoint(point: WorldPoint, patch: Patch | Grid, warp: Warp): WorldPoint {
  checkPoint(point, 'the point');
  const frame = frameOf(patch);
  checkWarp(warp);
  const inFrame = applyAffine(invertAffine(frame.toWorld), point);
  const target = perAxis((axis) => inFrame[axis] - frame.centre[axis]);
  let best = descend(target, target, frame, warp);
  // The answer is about one displacement from the target, so restart from a cube of that size.
  for (let restart = 0; restart < 27 && best.missMm > toleranceMm; restart++) {
    const reachMm = largestDisplacementMm(warp);
    const start = perAxis((axis) => target[axis] + reachMm * ((Math.floor(restart / 3 ** axis) % 3) - 1));
    const next = descend(start, target, frame, warp);
    if (next.missMm < best.missMm) best = next;
  }
  return applyAffine(frame.toWorld, turn(best.offset, frame, warp));
}

/** A sphere that may remember the two ends of the diameter that it was drawn on. */
export interface SphereToCarry extends Sphere {
  readonly neck?: WorldPoint;
  readonly dome?: WorldPoint;
}

function diametersOf(sphere: SphereToCarry): WorldPoint[][] {
  if (sphere?.neck && sphere.dome) return [[sphere.neck, sphere.dome]];
  if (!sphere?.centre) throw wrongArgument(sphere, 'a sphere', '{ centre, radiusMm }');
  const { centre, radiusMm } = sphere;
  checkPoint(centre, "a sphere's centre");
  checkNumbers({ radiusMm });
  return [0, 1, 2].map((along) =>
    [-radiusMm, radiusMm].map((reachMm) => perAxis((axis) => centre[axis] + (axis === along ? reachMm : 0))),
  );
}

/**
 * Maps a sphere into the warped patch: its new diameter runs from the mapped neck to the mapped dome. A
 * sphere without those gets the mean over its three diameters along the world's axes.
 */
export function carrySphere(sphere: SphereToCarry, patch: Patch | Grid, warp: Warp): Sphere {
  const diameters = diametersOf(sphere).map((ends) => ends.map((end) => carryPoint(end, patch, warp)));
  const meanHalf = (measure: (a: WorldPoint, b: WorldPoint) => number): number =>
    diameters.reduce((sum, [a, b]) => sum + measure(a, b), 0) / (2 * diameters.length);
  return {
    centre: perAxis((axis) => meanHalf((a, b) => a[axis] + b[axis])),
    radiusMm: meanHalf(distanceBetween),
  };
}
