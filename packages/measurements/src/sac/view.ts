import { type Vec3, distanceBetween } from '@tomokit/volume';
import { type Cube, valueAlong, valueAt } from './cube.js';
import { advance, clamp, dot, minus, sum, unit, weightedMean } from './vectors.js';
import type { Wall } from './wall.js';

/** The wall as seen from within the sac. Both have an entry for each patch. */
export interface View {
  /** Its share of the whole view, by solid angle. */
  readonly shares: Float64Array;
  /** What it costs to count it as sac, in mm of neck line. Infinite for what cannot be. */
  readonly penalties: Float64Array;
}

/** The penalty of a mm² for each mm that it is out of sight, and if it belongs to a twig. */
const [hiddenPenalty, twigPenalty] = [0.2, 0.5];
/** A sharp crease within the sac is likely the true neck. The penalty of a mm² for each 1/mm beyond a mild one. */
const [creasePenalty, mildCrease] = [0.5, 0.5];
const [graceMm, mostHiddenMm] = [0.5, 4];
/** A twig is thinner than this share of what is in view. It counts fully as one at half of that. */
const twigShare = 0.65;
/** How fast a ray dims, for each mm and each unit of the lumen's value. */
const opacity = 20;

/** A point of the blood within 1.5 mm on each axis, clear of the wall but not far from the given one. */
export function clearOfWall(lumen: Cube, { patches }: Wall, point: Vec3): Vec3 | undefined {
  const near = patches.map(({ position }) => position).filter((at) => distanceBetween(at, point) < 4);
  const shifts = [-1.5, -1, -0.5, 0, 0.5, 1, 1.5];
  const candidates = shifts
    .flatMap((z) => shifts.flatMap((y) => shifts.map((x) => advance(point, [x, y, z], 1))))
    .filter((candidate) => valueAt(lumen, ...candidate) > 0);
  if (candidates.length === 0) return undefined;
  // A soft choice of the best, which cannot jump.
  const weights = candidates.map((candidate) => {
    let depthMm = 2;
    for (const at of near) depthMm = Math.min(depthMm, distanceBetween(at, candidate));
    return Math.exp(5 * (depthMm - distanceBetween(candidate, point) ** 2 / 2));
  });
  return weightedMean(candidates, weights);
}

/** How far one sees, up to a limit. Tissue dims a ray by degrees, so that one that grazes a wall is half blocked. */
function sightMm(lumen: Cube, from: Vec3, way: Vec3, limitMm: number): number {
  const steps = Math.ceil(limitMm / lumen.stepMm);
  const stepMm = limitMm / steps;
  let [mm, light] = [0, 1];
  for (let i = 0.5; i < steps && light > 0.02; i++) {
    const value = valueAlong(lumen, from, way, i * stepMm);
    if (value < 0) light *= Math.exp(opacity * value * stepMm);
    mm += light * stepMm;
  }
  return mm;
}

export function viewFrom(lumen: Cube, { patches, creases }: Wall, viewpoints: readonly Vec3[]): View {
  const [shares, penalties] = [new Float64Array(patches.length), new Float64Array(patches.length)];
  patches.forEach(({ position, normal, areaMm2, isFar }, i) => {
    let leastHiddenMm = Infinity;
    for (const viewpoint of viewpoints) {
      const mm = Math.max(0.5, distanceBetween(position, viewpoint));
      const way = unit(minus(position, viewpoint));
      const hiddenMm = mm - sightMm(lumen, viewpoint, way, mm);
      leastHiddenMm = Math.min(leastHiddenMm, hiddenMm);
      const seen = clamp(2 - (2 * hiddenMm) / graceMm, 0, 1) * Math.max(0, dot(way, normal));
      shares[i] += (areaMm2 * seen) / (4 * Math.PI * mm * mm * viewpoints.length);
    }
    penalties[i] =
      isFar || leastHiddenMm > mostHiddenMm
        ? Infinity
        : hiddenPenalty * areaMm2 * Math.max(0, leastHiddenMm - graceMm);
  });
  const usualMm =
    sum(patches, ({ thicknessMm }, i) => shares[i] * thicknessMm) / sum(patches, (_, i) => shares[i]);
  const twigMm = twigShare * usualMm;
  patches.forEach(({ thicknessMm, areaMm2 }, i) => {
    penalties[i] += creasePenalty * areaMm2 * Math.max(0, -creases[i] - mildCrease);
    if (thicknessMm < twigMm)
      penalties[i] += twigPenalty * areaMm2 * Math.min(1, 2 - (2 * thicknessMm) / twigMm);
  });
  return { shares, penalties };
}
