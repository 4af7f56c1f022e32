import { type Vec3, distanceBetween } from '@tomokit/volume';
import { type Cube, valueAlong, valueAt } from './cube.js';
import { advance, clamp, dot, minus, sum, unit, weightedMean } from './vectors.js';
import type { Wall } from './wall.js';

/** The wall as seen from within the sac. Both arrays have an entry for each patch. */
export interface View {
  /** The patch's share of the whole view, by solid angle. */
  readonly shares: Float64Array;
  /** The cost of counting the patch as sac, in mm of neck line. Infinite if it cannot be sac. */
  readonly penalties: Float64Array;
}

/** Penalties per mm² of wall: for each mm that it is out of sight, and for being a side branch ("twig"). */
const [hiddenPenalty, twigPenalty] = [0.2, 0.5];
/** A sharp crease is likely the true neck, so a sac pays this per mm² and per 1/mm beyond `mildCrease`. */
const [creasePenalty, mildCrease] = [0.5, 0.5];
const [graceMm, mostHiddenMm] = [0.5, 4];
/** A twig is thinner than this share of the visible wall's mean thickness. At half that, it pays in full. */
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
  // A softmax over the candidates, so that a small change in the scan cannot make the point jump.
  const weights = candidates.map((candidate) => {
    let depthMm = 2;
    for (const at of near) depthMm = Math.min(depthMm, distanceBetween(at, candidate));
    return Math.exp(5 * (depthMm - distanceBetween(candidate, point) ** 2 / 2));
  });
  return weightedMean(candidates, weights);
}

/** How far a ray reaches, up to a limit. Tissue dims it gradually, so a grazing ray is partly blocked. */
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
