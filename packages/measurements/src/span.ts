import { type WorldPoint, distanceBetween, perAxis } from '@tomokit/volume';

/** A straight line between two points in RAS mm, with its length. */
export interface Span {
  readonly lengthMm: number;
  readonly ends: readonly [WorldPoint, WorldPoint];
}

export const spanOf = (a: WorldPoint, b: WorldPoint): Span => ({
  lengthMm: distanceBetween(a, b),
  ends: [a, b],
});

/** The two points that lie farthest apart, or `known` if none beat it. There must be a point. */
export function longestSpan(points: readonly WorldPoint[], known = spanOf(points[0], points[0])): Span {
  const middle = perAxis((axis) => {
    let [low, high] = [Infinity, -Infinity];
    for (const point of points) {
      low = Math.min(low, point[axis]);
      high = Math.max(high, point[axis]);
    }
    return (low + high) / 2;
  });
  // Two points are no farther apart than the sum of their distances from the middle, so few pairs are tried.
  const outermost = points
    .map((point) => ({ point, radius: distanceBetween(point, middle) }))
    .sort((a, b) => b.radius - a.radius);
  let longest = known;
  for (let i = 1; i < outermost.length; i++) {
    const { point, radius } = outermost[i];
    for (let j = 0; j < i && radius + outermost[j].radius > longest.lengthMm; j++)
      if (distanceBetween(point, outermost[j].point) > longest.lengthMm)
        longest = spanOf(outermost[j].point, point);
  }
  return longest;
}
