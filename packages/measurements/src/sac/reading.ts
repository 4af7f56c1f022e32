import { type Vec3, distanceBetween, percentiles } from '@tomokit/volume';
import { type Span, longestSpan, spanOf } from '../span.js';
import type { Edge } from './edge.js';
import { type Opening, openingsOf } from './openings.js';
import { advance, between, clamp, greatest, sum, unit, weightedMean } from './vectors.js';
import { type Wall, smoothOnWall } from './wall.js';

/** One way to separate the sac from its artery, with the lengths that it gives. */
export interface Reading {
  /** 1 for each patch of the sac. */
  readonly isSac: Uint8Array;
  readonly openings: readonly Opening[];
  readonly maxDiameter: Span;
  readonly neck: Span;
  readonly height: Span;
}

/** The neck line is pulled into a crease within `reachSteps`, if its curvature is beyond `sharpCrease`. */
const [reachSteps, sharpCrease] = [3, 0.45];
/** The usual blur fills a crease by `fillingMm3` × curvature², up to the sharpest that a scan can show. */
const [usualBlurMm, fillingMm3, sharpestCrease] = [0.48, 0.3, 1.3];
/** Blur flattens a bleb by `flatteningMm2` × (its curvature − the dome's). */
const [flatteningMm2, blebMm] = [0.45, 0.4];
/** Anything thinner than this is the stub of a side branch, on which no length may end. */
const twigMm = 1.4;

/** Where the crease nearest to a point of the neck line would be without blur. */
function creaseNear(
  { patches, creases, stepMm }: Wall,
  band: readonly number[],
  point: Vec3,
  { blurMm, outwardsMm }: Edge,
): Vec3 {
  const gapOf = (i: number): number => distanceBetween(patches[i].position, point) / (reachSteps * stepMm);
  const near = band.filter((i) => gapOf(i) < 1);
  const weights = near.map(
    (i) => patches[i].areaMm2 * (1 - gapOf(i) ** 2) * (1 + (Math.min(0, creases[i]) / sharpCrease) ** 4),
  );
  const curvature = sum(near, (i, k) => weights[k] * creases[i]) / sum(weights, (weight) => weight);
  const meanOf = (key: 'position' | 'normal'): Vec3 =>
    weightedMean(
      near.map((i) => patches[i][key]),
      weights,
    );
  const sharpness = clamp(-curvature, 0, sharpestCrease);
  const filledMm = sharpness * (fillingMm3 * sharpness + blurMm ** 2 - usualBlurMm ** 2);
  // When two walls move out, the crease between them moves farther.
  return advance(meanOf('position'), unit(meanOf('normal')), outwardsMm * (1 + 2 * sharpness) - filledMm);
}

/** The patches' positions, corrected for blur. The wall's threshold already allows for uniform curvature. */
function domeOf(wall: Wall, own: readonly number[], outwardsMm: number): Vec3[] {
  if (own.length === 0) return [];
  const curvatures = smoothOnWall(wall, wall.curvatures, blebMm);
  const [usual] = percentiles(
    own.map((i) => curvatures[i]),
    [60],
  );
  const stout = own.filter((i) => wall.patches[i].thicknessMm > twigMm && curvatures[i] < 2 / twigMm);
  return stout.map((i) => {
    const { position, normal } = wall.patches[i];
    return advance(position, normal, outwardsMm + flatteningMm2 * clamp(curvatures[i] - usual, 0, 1));
  });
}

/** The sac whose patches have more than `least` of the votes. Undefined if it has no neck line. */
export function readSac(wall: Wall, votes: Float64Array, least: number, edge: Edge): Reading | undefined {
  const isSac = Uint8Array.from(votes, (own) => Number(own > least));
  const openings = openingsOf(wall, isSac);
  if (openings.length === 0) return undefined;
  const [{ patches }, [{ links }]] = [wall, openings];
  const all = [...patches.keys()];
  const onLine = new Set(links.flatMap(({ a, b }) => [a, b]));
  const band = all.filter((i) => onLine.has(i) || Math.abs(votes[i] - 0.5) < 0.498);
  const rim = links.map(({ a, b }) => {
    const crossing = between(
      patches[a].position,
      patches[b].position,
      (votes[a] - least) / (votes[a] - votes[b]),
    );
    return creaseNear(wall, band, crossing, edge);
  });
  // Blur has pushed out the patches beside the neck line, so the corrected rim replaces them.
  const clear = all.filter((i) => votes[i] > least + 0.6 * (1 - least));
  const points = [...domeOf(wall, clear, edge.outwardsMm), ...rim];
  const middle = weightedMean(
    rim,
    links.map(({ lengthMm }) => lengthMm),
  );
  const top = greatest(points, (point) => distanceBetween(point, middle));
  return {
    isSac,
    openings,
    maxDiameter: longestSpan(points),
    neck: longestSpan(rim),
    height: spanOf(middle, top),
  };
}
