import { type Random, type Sphere, type Vec3, type WorldPoint, drawUniform, perAxis } from '@tomokit/volume';
import { lerp } from '@tomokit/volume/internal';
import { type Ellipsoid, depthMm } from './ellipsoid.js';
import { smoothStep } from './field.js';
import { advance, drawDirection, unit } from './vectors.js';

const stepMm = 0.5;
const thinnestRadiusMm = 0.65;
/** Arteries end before they come this near the skin, so that a skull strip leaves them whole. */
export const shallowestMm = 20;

/** Two carotids and a basilar artery: where each enters, as shares of the head's radii, and its radius. */
const trunks = [
  { right: 0.25, front: 0.15, radiusMm: 2.1 },
  { right: -0.25, front: 0.15, radiusMm: 2.1 },
  { right: 0, front: -0.25, radiusMm: 1.6 },
];

/** Draws winding, branching arteries as chains of balls, in a slab of `heightMm` about the head's centre. */
export function drawVesselTree(random: Random, head: Ellipsoid, heightMm: number): Sphere[] {
  const balls: Sphere[] = [];
  const halfHeightMm = Math.min(heightMm / 2, 0.75 * (head.radiiMm[2] - shallowestMm));

  function grow(centre: WorldPoint, heading: Vec3, radiusMm: number): void {
    let bend = drawDirection(random);
    for (let leftMm = head.radiiMm[0] * drawUniform(random, 0.3, 0.5); leftMm > 0; leftMm -= stepMm) {
      const depth = depthMm(head, ...centre);
      if (depth < shallowestMm) return;
      balls.push({ centre, radiusMm });
      const outward = advance(centre, head.centre, -1);
      const confined =
        1 - smoothStep(Math.min(depth - shallowestMm, halfHeightMm - Math.abs(outward[2])), 0, 8);
      bend = unit(advance(bend, drawDirection(random), 0.35));
      heading = unit(advance(advance(heading, bend, 0.07), unit(outward), lerp(0.03, -0.2, confined)));
      centre = advance(centre, heading, stepMm);
    }
    // Murray's law: the cubes of the branches' radii add up to the parent's.
    const share = drawUniform(random, 0.3, 0.7);
    const aside = drawDirection(random);
    for (const [flow, side] of [
      [share, 1],
      [1 - share, -1],
    ]) {
      const branchMm = 0.92 * radiusMm * Math.cbrt(flow);
      if (branchMm >= thinnestRadiusMm)
        grow(centre, unit(advance(heading, aside, side * 1.8 * (1 - flow))), branchMm);
    }
  }

  for (const { right, front, radiusMm } of trunks) {
    const offset = [right * head.radiiMm[0], front * head.radiiMm[1], -halfHeightMm];
    const entry = perAxis((axis) => head.centre[axis] + offset[axis]);
    grow(entry, unit([2 * right, front, 1]), radiusMm * drawUniform(random, 0.9, 1.1));
  }
  return balls;
}
