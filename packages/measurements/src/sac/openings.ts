import { distanceBetween } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import { componentsOf, shortestPaths } from './graph.js';
import { greatest, sum } from './vectors.js';
import type { View } from './view.js';
import type { Link, Wall } from './wall.js';

/** A closed line where the sac's wall meets other wall. */
export interface Opening {
  readonly links: readonly Link[];
  readonly cost: number;
  /** The mean curvature across the line: below 0 in a crease. */
  readonly curvature: number;
}

/** A line costs its length, and much less along a crease. */
export const costOf = ({ lengthMm, curvature }: Link): number =>
  lengthMm * (0.05 + Math.exp(2.5 * Math.min(curvature, 0.35)));

/** The sac's openings by falling cost: the neck first, then side branches and vessels that touch it. */
export function openingsOf({ links }: Wall, isSac: Uint8Array): Opening[] {
  const rim = links.filter(({ a, b }) => isSac[a] !== isSac[b]);
  const onRim = new Uint8Array(isSac.length);
  for (const { a, b } of rim) onRim[a] = onRim[b] = 1;
  const lines = componentsOf(
    isSac.length,
    links.filter(({ a, b }) => onRim[a] && onRim[b]),
  );
  return groupBy(rim, ({ a }) => lines[a])
    .map((own) => ({
      links: own,
      cost: sum(own, costOf),
      curvature: sum(own, (link) => link.lengthMm * link.curvature) / sum(own, (link) => link.lengthMm),
    }))
    .sort((a, b) => b.cost - a.cost);
}

/** The patches on and beside the shortest, least visible paths from the first opening to each other one. */
export function waysBetween(
  { patches, links }: Wall,
  { shares }: View,
  isSac: Uint8Array,
  openings: readonly Opening[],
): number[] {
  const inner = links.filter(({ a, b }) => isSac[a] && isSac[b]);
  const seen = (i: number): number => shares[i] / patches[i].areaMm2 + 0.0025;
  const costs = inner.map(
    ({ a, b }) => distanceBetween(patches[a].position, patches[b].position) * (seen(a) + seen(b)),
  );
  const [first, ...others] = openings.map((opening) => opening.links.map(({ a, b }) => (isSac[a] ? a : b)));
  const { totals, previous } = shortestPaths(patches.length, inner, costs, first);
  const onWay = new Set<number>();
  for (const rim of others)
    for (let i = greatest(rim, (end) => -totals[end]); i >= 0; i = previous[i]) onWay.add(i);
  return links.flatMap(({ a, b }) => (onWay.has(a) || onWay.has(b) ? [a, b] : []));
}
