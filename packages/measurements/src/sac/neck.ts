// An expert's neck line is short, follows the crease between sac and artery, and shuts in most of what one sees
// from inside the sac. So it is found as a minimum cut of the wall.
import { distanceBetween } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import { bestSubset, componentsOf, shortestPaths } from './graph.js';
import { greatest, sum } from './vectors.js';
import type { View } from './view.js';
import type { Link, Wall } from './wall.js';

/** A closed line where the sac's wall meets other wall. */
interface Opening {
  readonly links: readonly Link[];
  readonly cost: number;
  /** The mean across the line: below 0 in a crease. */
  readonly curvature: number;
}

export interface Cut {
  /** 1 for each patch of the sac. */
  readonly isSac: Uint8Array;
  /** The neck first; then, by falling cost, where a twig leaves or a vessel touches. */
  readonly openings: readonly Opening[];
}

/** The cut has the least cost over the share of the view to this power. */
const viewPower = 1.5;
const leastView = 0.3;
/** An opening is an artery's if it has this share of the cost, and is less creased than where two vessels touch. */
const [arteryShare, touchingCurvature] = [0.12, -0.3];

const costOf = ({ lengthMm, curvature }: Link): number =>
  lengthMm * (0.05 + Math.exp(1.5 * Math.min(curvature, 0.7)));

/** Dinkelbach's iteration: as the worth of the view falls, each set lies within the last. */
function cheapestSet(
  { links }: Wall,
  { shares, penalties }: View,
  allowed: Uint8Array,
): Uint8Array | undefined {
  let found: Uint8Array | undefined;
  // The first worth, in mm, is above the cost of any neck.
  for (let round = 0, worth = 150; round < 8; round++) {
    const within = found ?? allowed;
    links = links.filter(({ a, b }) => within[a] || within[b]);
    const gains = shares.map((share, i) => (within[i] ? worth * share - penalties[i] : -1));
    for (const link of links)
      if (within[link.a] !== within[link.b]) gains[within[link.a] ? link.a : link.b] -= costOf(link);
    const inner = links.filter(({ a, b }) => within[a] && within[b]);
    const set = bestSubset(inner, inner.map(costOf), gains);
    const view = shares.reduce((total, share, i) => total + set[i] * share, 0);
    if (view < leastView) break;
    found = set;
    const cost =
      sum(links, (link) => (set[link.a] === set[link.b] ? 0 : costOf(link))) +
      penalties.reduce((total, penalty, i) => total + set[i] * penalty, 0);
    if ((viewPower * cost) / view > 0.97 * worth) break;
    worth = (viewPower * cost) / view;
  }
  return found;
}

function mostSeenPart({ links }: Wall, { shares }: View, set: Uint8Array): Uint8Array {
  const parts = componentsOf(
    set.length,
    links.filter(({ a, b }) => set[a] && set[b]),
  );
  const totals = new Float64Array(set.length);
  parts.forEach((part, i) => (totals[part] += set[i] * shares[i]));
  const best = greatest([...parts], (part) => totals[part]);
  return set.map((_, i) => Number(parts[i] === best));
}

function openingsOf({ links }: Wall, isSac: Uint8Array): Opening[] {
  const rim = links.filter(({ a, b }) => isSac[a] !== isSac[b]);
  const onRim = new Set(rim.flatMap(({ a, b }) => [a, b]));
  const lines = componentsOf(
    isSac.length,
    links.filter(({ a, b }) => onRim.has(a) && onRim.has(b)),
  );
  return groupBy(rim, ({ a }) => lines[a])
    .map((own) => ({
      links: own,
      cost: sum(own, costOf),
      curvature: sum(own, (link) => link.lengthMm * link.curvature) / sum(own, (link) => link.lengthMm),
    }))
    .sort((a, b) => b.cost - a.cost);
}

/** The patches on the shortest and least seen ways from the first opening to each other one, and beside them. */
function waysBetween({ patches, links }: Wall, { shares }: View, { isSac, openings }: Cut): number[] {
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

/** Undefined if no line shuts in enough of the view. */
export function cutNeck(wall: Wall, view: View): Cut | undefined {
  const allowed = Uint8Array.from(wall.patches, ({ isFar }) => Number(!isFar));
  for (let attempt = 0; ; attempt++) {
    const set = cheapestSet(wall, view, allowed);
    if (!set) return undefined;
    const isSac = mostSeenPart(wall, view, set);
    const openings = openingsOf(wall, isSac);
    const cost = sum(openings, (opening) => opening.cost);
    const arteries = openings.filter(
      (opening, i) => i === 0 || (opening.cost > arteryShare * cost && opening.curvature > touchingCurvature),
    );
    if (arteries.length < 2 || attempt === 2) return { isSac, openings };
    // The cut went round a fork's branches. The artery runs from one to the other, so that wall is no sac.
    for (const i of waysBetween(wall, view, { isSac, openings: arteries })) allowed[i] = 0;
  }
}
