import { type PointPair, sphereFromPoints } from '@tomokit/annotations';
import {
  type LabelMap,
  type Random,
  type Sphere,
  type Vec3,
  type WorldPoint,
  TomokitError,
  affineDeterminant,
  applyAffine,
  distanceBetween,
  drawIndex,
  drawUniform,
  invertAffine,
  perAxis,
} from '@tomokit/volume';
import { voxelAt } from '@tomokit/volume/internal';
import { arteryLabels } from './artery-labels.js';
import { isAtFork } from './fork.js';
import { forEachInBall, holdsBall, nearestIndex } from './positions.js';
import { nonZeroVoxels } from './splat.js';
import { advance, drawDirection, unit } from './vectors.js';

/** An ellipsoid about the line from neck to dome. */
export interface Sac extends PointPair {
  /** Its width over its length. */
  readonly roundness: number;
  /** Balls that bulge from it. */
  readonly lobes: readonly Sphere[];
}

/**
 * A sac's shape. `round` sacs stand clear of other vessels. `irregular` ones are long, flat or lobed, favour
 * bifurcations, and may touch a branch.
 */
export type SacShape = 'round' | 'irregular';

interface SacOptions {
  readonly diameterMm: number;
  readonly shape?: SacShape;
  readonly allowed?: (sac: Sac) => boolean;
}

const attempts = 500;
const stepMm = 0.2;
/** The wall's direction and the parent's calibre are read from the vessel within this distance. */
const probeMm = 2;
/** The least vessel volume within `probeMm`, that of one about 1.5 mm wide. Thinner ones get no sac. */
const leastParentMm3 = 6;
/** The gap that a sac keeps from other vessels and sacs. */
const clearanceMm = 1;
/** The largest share of a sac that may overlap existing vessel. With more, it would not look like a sac. */
const mostShared = 0.35;
/** Most real aneurysms arise where an artery divides. */
const forkShare = 0.65;

export function assertSacDiameter(diameterMm: number): void {
  if (!(typeof diameterMm === 'number' && diameterMm >= 1 && diameterMm <= 30)) {
    throw new TomokitError('bad-argument', `an aneurysm's diameter must be 1 to 30 mm, not ${diameterMm}`);
  }
}

/** The ball round a sac, with a margin. */
export function ballRound({ neck, dome, roundness, lobes }: Sac, marginMm: number): Sphere {
  const { centre, radiusMm } = sphereFromPoints(neck, dome);
  const lobeReach = lobes.map((lobe) => distanceBetween(lobe.centre, centre) + lobe.radiusMm);
  return { centre, radiusMm: Math.max(radiusMm, roundness * radiusMm, ...lobeReach) + marginMm };
}

/** About how deep inside the sac a point is; negative outside. */
export function depthInSac(sac: Sac, point: WorldPoint): number {
  const { centre, radiusMm } = sphereFromPoints(sac.neck, sac.dome);
  const along =
    (distanceBetween(point, sac.neck) ** 2 - distanceBetween(point, sac.dome) ** 2) / (4 * radiusMm);
  const acrossSquared = Math.max(0, distanceBetween(point, centre) ** 2 - along ** 2);
  return sac.lobes.reduce(
    (depth, lobe) => Math.max(depth, lobe.radiusMm - distanceBetween(point, lobe.centre)),
    radiusMm - Math.sqrt(along ** 2 + acrossSquared / sac.roundness ** 2),
  );
}

function irregularSac(wall: WorldPoint, outward: Vec3, diameterMm: number, random: Random): Sac {
  const axis = unit(advance(outward, drawDirection(random), drawUniform(random, 0, 0.6)));
  const sunkMm = Math.min(drawUniform(random, 0.12, 0.4) * Math.min(diameterMm, 5), 0.75 * (diameterMm - 1));
  const neck = advance(wall, axis, -sunkMm);
  const centre = advance(neck, axis, diameterMm / 2);
  const roundness = drawUniform(random, diameterMm < 3 ? 0.8 : 0.6, 1.15);
  const lobes = Array.from({ length: diameterMm < 3 ? 0 : drawIndex(random, 4) }, () => {
    const radiusMm = drawUniform(random, 0.2, 0.38) * diameterMm * roundness;
    const offsetMm = drawUniform(random, 0.5, 0.68) * diameterMm - radiusMm;
    return { centre: advance(centre, unit(advance(drawDirection(random), axis, 0.3)), offsetMm), radiusMm };
  });
  return { neck, dome: advance(neck, axis, diameterMm), roundness, lobes };
}

/** A sac that stands on the wall met by walking from `inside` in a drawn direction, if the vessel is wide enough. */
function proposeSac(
  mask: LabelMap,
  inside: WorldPoint,
  { diameterMm, shape }: SacOptions,
  random: Random,
): Sac | undefined {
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
  if (shape === 'irregular') return irregularSac(wall, outward, diameterMm, random);
  // Sinking the sac into its parent opens a neck between them.
  const neck = advance(wall, outward, -Math.min(1.2, 0.25 * diameterMm));
  return {
    neck,
    dome: advance(neck, outward, diameterMm),
    roundness: drawUniform(random, 0.8, 1),
    lobes: [],
  };
}

/** Whether the sac lies in the grid, opens into its parent, and touches nothing that it may not. */
function hasRoom(mask: LabelMap, sac: Sac, mayLean: boolean): boolean {
  const ball = ballRound(sac, clearanceMm);
  if (!holdsBall(mask, ball)) return false;
  const lengthMm = distanceBetween(sac.neck, sac.dome);
  let [clear, sharedVoxels] = [true, 0];
  forEachInBall(mask, ball, (index, x, y, z) => {
    if (!clear || mask.data[index] === 0) return;
    const point = [x, y, z] as const;
    const fromDome = distanceBetween(point, sac.dome);
    clear =
      mask.data[index] !== arteryLabels.sac &&
      fromDome > (mayLean ? Math.max(clearanceMm, 0.3 * lengthMm) : distanceBetween(point, sac.neck));
    if (depthInSac(sac, point) >= 0) sharedVoxels++;
  });
  const sacMm3 = (Math.PI / 6) * lengthMm ** 3 * sac.roundness ** 2;
  const sharedMm3 = sharedVoxels * Math.abs(affineDeterminant(mask.affine));
  return clear && sharedVoxels > 0 && (!mayLean || sharedMm3 < mostShared * sacMm3);
}

/** Draws a place and a shape for a sac on the arteries of `mask`. */
export function drawSac(mask: LabelMap, random: Random, options: SacOptions): Sac {
  const { diameterMm, shape, allowed = () => true } = options;
  assertSacDiameter(diameterMm);
  if (![undefined, 'round', 'irregular'].includes(shape))
    throw new TomokitError('bad-argument', `shape must be round or irregular, not ${shape}`);
  const arteries = nonZeroVoxels(mask.data);
  const irregular = shape === 'irregular';
  const attemptsAtForks = irregular && random() < forkShare ? attempts / 2 : 0;
  for (let attempt = 0; attempt < attempts && arteries.length > 0; attempt++) {
    const inside = applyAffine(mask.affine, voxelAt(arteries[drawIndex(random, arteries.length)], mask.size));
    if (attempt < attemptsAtForks && !isAtFork(mask, inside)) continue;
    const sac = proposeSac(mask, inside, options, random);
    if (sac && allowed(sac) && hasRoom(mask, sac, irregular)) return sac;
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
