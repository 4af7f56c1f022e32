import { type Vec3, distanceBetween } from '@tomokit/volume';
import { type Lumen, reachMm } from './lumen.js';
import { advance, dot, greatest, minus, sum } from './vectors.js';
import type { Wall } from './wall.js';

/** The wall as seen from within the sac. Both have an entry for each patch. */
export interface View {
  /** Its share of the whole view, by solid angle. */
  readonly shares: Float64Array;
  /** What it costs to count it as sac, in mm of neck line. */
  readonly penalties: Float64Array;
}

/** The penalty of a mm² that is far out of sight, for each mm, or that belongs to a twig. */
const penalty = 0.3;
const [graceMm, mostHiddenMm] = [0.5, 3];
/** A twig is thinner than this share of what is in view. */
const twigShare = 0.5;

/** A point of the blood within 1.5 mm on each axis, clear of the wall but not far from the given one. */
export function clearOfWall(lumen: Lumen, { patches }: Wall, point: Vec3): Vec3 | undefined {
  const near = patches.filter(({ position }) => distanceBetween(position, point) < 4);
  const shifts = Array.from({ length: 9 }, (_, i) => 0.375 * (i - 4));
  const candidates = shifts
    .flatMap((z) => shifts.flatMap((y) => shifts.map((x) => advance(point, [x, y, z], 1))))
    .filter((candidate) => lumen.at(candidate) > 0);
  if (candidates.length === 0) return undefined;
  return greatest(candidates, (candidate) => {
    let depthMm = 2;
    for (const { position } of near) depthMm = Math.min(depthMm, distanceBetween(position, candidate));
    return depthMm - distanceBetween(candidate, point) ** 2 / 2;
  });
}

export function viewFrom(lumen: Lumen, { patches }: Wall, viewpoints: readonly Vec3[]): View {
  const [shares, penalties] = [new Float64Array(patches.length), new Float64Array(patches.length)];
  patches.forEach(({ position, normal, areaMm2 }, i) => {
    let leastHiddenMm = Infinity;
    for (const viewpoint of viewpoints) {
      const mm = Math.max(0.5, distanceBetween(position, viewpoint));
      const way = advance([0, 0, 0], minus(position, viewpoint), 1 / mm);
      const hiddenMm = mm - reachMm(lumen, viewpoint, way, mm) - graceMm;
      leastHiddenMm = Math.min(leastHiddenMm, hiddenMm);
      if (hiddenMm > 0) continue;
      shares[i] += (areaMm2 * Math.max(0, dot(way, normal))) / (4 * Math.PI * mm * mm * viewpoints.length);
    }
    penalties[i] = penalty * areaMm2 * Math.max(0, Math.min(mostHiddenMm, leastHiddenMm));
  });
  const usualMm =
    sum(patches, ({ thicknessMm }, i) => shares[i] * thicknessMm) / sum(patches, (_, i) => shares[i]);
  patches.forEach(({ thicknessMm, areaMm2 }, i) => {
    if (thicknessMm < twigShare * usualMm) penalties[i] += penalty * areaMm2;
  });
  return { shares, penalties };
}
