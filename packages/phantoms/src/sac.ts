import { type PointPair, sphereFromPoints } from '@tomokit/annotations';
import {
  type Sphere,
  type LabelMap,
  type Random,
  TomokitError,
  type WorldPoint,
  affineDeterminant,
  applyAffine,
  distanceBetween,
  drawIndex,
  drawUniform,
  invertAffine,
  perAxis,
} from '@tomokit/volume';
import { arteryLabels } from './artery-labels.js';
import { forEachInBall, holdsBall, nearestIndex, voxelAt } from './positions.js';
import { nonZeroVoxels } from './splat.js';
import { advance, drawDirection, unit } from './vectors.js';

/** An ellipsoid about the line from neck to dome. */
export interface Sac extends PointPair {
  /** Its width over its length, at most 1. */
  readonly roundness: number;
}

const attempts = 500;
const stepMm = 0.2;
/** The wall's direction and the parent's calibre are read from the vessel within this distance. */
const probeMm = 2;
/** What a vessel about 1.5 mm wide has in that probe: a thinner one carries no aneurysm. */
const leastParentMm3 = 6;
/** The gap that a sac keeps from other vessels and sacs. */
const clearanceMm = 1;

export function assertSacDiameter(diameterMm: number): void {
  if (!(diameterMm >= 1 && diameterMm <= 30)) {
    throw new TomokitError('bad-argument', `an aneurysm's diameter must be 1 to 30 mm, not ${diameterMm}`);
  }
}

/** The ball round a sac, with a margin. */
export function ballRound({ neck, dome }: PointPair, marginMm: number): Sphere {
  const { centre, radiusMm } = sphereFromPoints(neck, dome);
  return { centre, radiusMm: radiusMm + marginMm };
}

/** About how deep inside the sac a point is; negative outside. */
export function depthInSac(sac: Sac, point: WorldPoint): number {
  const { centre, radiusMm } = ballRound(sac, 0);
  const along =
    (distanceBetween(point, sac.neck) ** 2 - distanceBetween(point, sac.dome) ** 2) / (4 * radiusMm);
  const acrossSquared = Math.max(0, distanceBetween(point, centre) ** 2 - along ** 2);
  return radiusMm - Math.sqrt(along ** 2 + acrossSquared / sac.roundness ** 2);
}

/** A sac that stands on the wall met by walking from `inside` in a drawn direction, if the vessel is wide enough. */
function proposeSac(mask: LabelMap, inside: WorldPoint, diameterMm: number, random: Random): Sac | undefined {
  const toVoxel = invertAffine(mask.affine);
  const heading = drawDirection(random);
  let wall = inside;
  while (mask.data[nearestIndex(applyAffine(toVoxel, wall), mask.size)] > 0)
    wall = advance(wall, heading, stepMm);

  let [count, sum] = [0, perAxis(() => 0)];
  forEachInBall(mask, { centre: wall, radiusMm: probeMm }, (index, ...position) => {
    if (mask.data[index] === 0) return;
    sum = advance(sum, position, 1);
    count++;
  });
  if (count * Math.abs(affineDeterminant(mask.affine)) < leastParentMm3) return undefined;
  const away = advance(wall, sum, -1 / count);
  if (Math.hypot(...away) < stepMm) return undefined;
  const outward = unit(away);
  // Sinking the sac into its parent opens a neck between them.
  const neck = advance(wall, outward, -Math.min(1.2, 0.25 * diameterMm));
  return { neck, dome: advance(neck, outward, diameterMm), roundness: drawUniform(random, 0.8, 1) };
}

/** Whether the sac lies in the grid, opens into its parent, and touches nothing else. */
function hasRoom(mask: LabelMap, sac: Sac): boolean {
  const ball = ballRound(sac, clearanceMm);
  if (!holdsBall(mask, ball)) return false;
  let [clear, joined] = [true, false];
  forEachInBall(mask, ball, (index, x, y, z) => {
    if (!clear || mask.data[index] === 0) return;
    const point = [x, y, z] as const;
    clear =
      mask.data[index] !== arteryLabels.sac &&
      distanceBetween(point, sac.neck) < distanceBetween(point, sac.dome);
    joined ||= depthInSac(sac, point) >= 0;
  });
  return clear && joined;
}

/** Draws a place and a shape for a sac on the arteries of `mask`. */
export function drawSac(
  mask: LabelMap,
  random: Random,
  diameterMm: number,
  allowed: (sac: Sac) => boolean = () => true,
): Sac {
  assertSacDiameter(diameterMm);
  const arteries = nonZeroVoxels(mask.data);
  for (let attempt = 0; attempt < attempts && arteries.length > 0; attempt++) {
    const inside = applyAffine(mask.affine, voxelAt(arteries[drawIndex(random, arteries.length)], mask.size));
    const sac = proposeSac(mask, inside, diameterMm, random);
    if (sac && allowed(sac) && hasRoom(mask, sac)) return sac;
  }
  throw new TomokitError(
    'bad-input',
    `no artery has room for an aneurysm of ${diameterMm.toFixed(1)} mm: ask for fewer or smaller ones, or give a larger volume`,
  );
}

/** Labels the sac in `mask`, in place. Its parent stays a vessel. */
export function labelSac(mask: LabelMap, sac: Sac): void {
  forEachInBall(mask, ballRound(sac, 0), (index, ...point) => {
    if (depthInSac(sac, point) >= 0) mask.data[index] ||= arteryLabels.sac;
  });
}
