import { type Vec3, distanceBetween, perAxis } from '@tomokit/volume';
import { type Span, longestSpan, spanOf } from '../span.js';
import type { Edge } from './edge.js';
import type { Cut } from './neck.js';
import { advance, between, greatest, sum } from './vectors.js';
import type { Wall } from './wall.js';

/** How far blur has moved a wall, for each 1/mm of curvature: in blurs squared at a dome, and in blurs at a crease. */
const [domeShift, creaseShift] = [2, 0.4];
const rimSmoothingMm = 0.9;

/** Each patch of the sac, where it would be without blur, and averaged with its neighbours against noise. */
function domeOf({ patches, links }: Wall, { isSac }: Cut, { blurMm, outwardsMm }: Edge): Vec3[] {
  // Blur moves a curved wall towards its centre.
  const sharp = patches.map(({ position, normal, curvature }) =>
    advance(position, normal, outwardsMm + domeShift * blurMm ** 2 * Math.max(-1, Math.min(1, curvature))),
  );
  const [means, counts] = [[...sharp], sharp.map(() => 1)];
  for (const { a, b } of links) {
    if (isSac[a]) means[a] = between(means[a], sharp[b], 1 / ++counts[a]);
    if (isSac[b]) means[b] = between(means[b], sharp[a], 1 / ++counts[b]);
  }
  return means.filter((_, i) => isSac[i]);
}

/** The straight measurements of a cut that has a neck. */
export function spansOf(wall: Wall, cut: Cut, edge: Edge): { maxDiameter: Span; neck: Span; height: Span } {
  const [{ links }] = cut.openings;
  // Blur fills the crease at the neck, and more so where it is sharp.
  const band = links.map(({ a, b, curvature }) => {
    const filledMm = edge.blurMm * creaseShift * Math.max(0, Math.min(1, -curvature));
    const [from, to] = [wall.patches[a], wall.patches[b]].map(({ position, normal }) =>
      advance(position, normal, edge.outwardsMm - filledMm),
    );
    return between(from, to, 0.5);
  });
  // Links straddle the neck line, so their middles form a band. The line is its mean.
  const rim = band.map((point) => {
    const near = band.filter((other) => distanceBetween(point, other) < rimSmoothingMm);
    return perAxis((axis) => sum(near, (other) => other[axis]) / near.length);
  });
  const dome = domeOf(wall, cut, edge);
  const rimMm = sum(links, ({ lengthMm }) => lengthMm);
  const middle = perAxis((axis) => sum(links, ({ lengthMm }, i) => lengthMm * rim[i][axis]) / rimMm);
  const top = greatest(dome, (point) => distanceBetween(point, middle));
  // Blur hides the sac's foot in the crease, so the diameter may end anywhere in the band.
  return {
    maxDiameter: longestSpan([...dome, ...band]),
    neck: longestSpan(rim),
    height: spanOf(middle, top),
  };
}
