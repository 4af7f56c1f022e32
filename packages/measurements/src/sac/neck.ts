// An expert's neck line is short, follows the crease between sac and artery, and encloses most of the wall
// that is visible from inside the sac (the "view"). So it is found as a minimum cut of the wall's graph. One
// cut would jump between lines that are about equally good, so tighter and looser cuts vote.
import { bestSubset, componentsOf } from './graph.js';
import { costOf, openingsOf, waysBetween } from './openings.js';
import { greatest, sum } from './vectors.js';
import type { View } from './view.js';
import { type Link, type Wall, smoothOnWall } from './wall.js';

/** The best cut minimises cost / (its share of the view) ** viewPower. */
const viewPower = 1.5;
const leastView = 0.3;
/** An opening is an artery if it has this share of the cost, and a milder crease than touching vessels. */
const [arteryShare, touchingCurvature] = [0.12, -0.3];
/** The loosest cut weights the view `worthRange` times as much as the best, and gains `areaGain` per mm². */
const [worthRange, areaGain] = [1.6, 0.05];
/** A cut that costs this fraction more than another gets about a third as many votes. */
const tolerance = 0.12;
const smoothingMm = 0.7;

interface Problem extends View {
  readonly wall: Wall;
  /** Of each link. */
  readonly costs: readonly number[];
}

/**
 * One minimum cut for each group of patches. A patch that is in a higher group counts as in the sac, and one in a
 * lower group as out. Group 0 is not cut.
 */
function cutGroups(
  { wall, costs }: Problem,
  groups: Uint8Array,
  gainOf: (patch: number) => number,
): Uint8Array {
  const gains = new Float64Array(groups.length);
  for (let i = 0; i < gains.length; i++) gains[i] = groups[i] ? gainOf(i) : -Infinity;
  const [inner, innerCosts]: [Link[], number[]] = [[], []];
  wall.links.forEach((link, i) => {
    const order = Math.sign(groups[link.b] - groups[link.a]);
    gains[link.a] += order * costs[i];
    gains[link.b] -= order * costs[i];
    if (order !== 0 || !groups[link.a]) return;
    inner.push(link);
    innerCosts.push(costs[i]);
  });
  return bestSubset(inner, innerCosts, gains);
}

function judge({ wall, costs, shares, penalties }: Problem, set: Uint8Array): { view: number; cost: number } {
  let view = 0;
  let cost = sum(wall.links, ({ a, b }, i) => (set[a] === set[b] ? 0 : costs[i]));
  for (let i = 0; i < set.length; i++) {
    if (!set[i]) continue;
    view += shares[i];
    cost += penalties[i];
  }
  return { view, cost };
}

/** Dinkelbach's iteration. `worth` weights the view against the cost; as it falls, the sets are nested. */
function cheapestSet(problem: Problem, allowed: Uint8Array): { set: Uint8Array; worth: number } | undefined {
  const { shares, penalties } = problem;
  let found: Uint8Array | undefined;
  // The first worth, in mm, is above the cost of any neck.
  let worth = 150;
  for (let round = 0; round < 8; round++) {
    const set = cutGroups(problem, found ?? allowed, (i) => worth * shares[i] - penalties[i]);
    const { view, cost } = judge(problem, set);
    if (view < leastView) break;
    const last = worth;
    [found, worth] = [set, (viewPower * cost) / view];
    if (worth > 0.97 * last) break;
  }
  return found && { set: found, worth };
}

function mostSeenPart({ wall, shares }: Problem, set: Uint8Array): Uint8Array {
  const parts = componentsOf(
    set.length,
    wall.links.filter(({ a, b }) => set[a] && set[b]),
  );
  const totals = new Float64Array(set.length);
  parts.forEach((part, i) => (totals[part] += set[i] * shares[i]));
  const best = greatest([...parts], (part) => totals[part]);
  return set.map((own, i) => Number(own && parts[i] === best));
}

/** Each patch's share of the votes of nested cuts, from tight to loose. A cut has more votes the cheaper it is. */
function vote(problem: Problem, allowed: Uint8Array, worth: number): Float64Array {
  const { wall, shares, penalties } = problem;
  // Cut n, from 2 to 16, holds the patches whose rank is n or more. Each round finds one bit of every rank.
  const ranks = allowed.slice();
  for (let bit = 8; bit > 0; bit >>= 1) {
    const set = cutGroups(problem, ranks, (i) => {
      const looseness = (9 - ranks[i] - bit) / 7;
      return (
        worth * worthRange ** looseness * shares[i] -
        penalties[i] +
        looseness * areaGain * wall.patches[i].areaMm2
      );
    });
    for (let i = 0; i < ranks.length; i++) ranks[i] += bit * set[i];
  }
  const part = mostSeenPart(
    problem,
    ranks.map((rank) => Number(rank > 1)),
  );
  const votes = new Float64Array(17);
  for (let n = 2; n <= 16; n++) {
    const { view, cost } = judge(
      problem,
      ranks.map((rank, i) => part[i] & Number(rank >= n)),
    );
    votes[n] = votes[n - 1] + (view > 0 ? (view ** viewPower / (cost + 1e-3)) ** (1 / tolerance) : 0);
  }
  return Float64Array.from(ranks, (rank, i) => (part[i] * votes[rank]) / (votes[16] || 1));
}

/** How surely each patch belongs to the sac, from 0 to 1. Undefined if no cut holds enough of the view. */
export function cutNeck(wall: Wall, view: View): Float64Array | undefined {
  const allowed = Uint8Array.from(view.penalties, (penalty) => Number(penalty < Infinity));
  const near = { ...wall, links: wall.links.filter(({ a, b }) => allowed[a] || allowed[b]) };
  const problem = { ...view, wall: near, costs: near.links.map(costOf) };
  for (let attempt = 0; ; attempt++) {
    const found = cheapestSet(problem, allowed);
    if (!found) return undefined;
    const isSac = mostSeenPart(problem, found.set);
    const openings = openingsOf(near, isSac);
    const cost = sum(openings, (opening) => opening.cost);
    const arteries = openings.filter(
      (opening, i) => i === 0 || (opening.cost > arteryShare * cost && opening.curvature > touchingCurvature),
    );
    if (arteries.length < 2 || attempt === 2)
      return smoothOnWall(near, vote(problem, allowed, found.worth), smoothingMm);
    // The cut crossed a bifurcation's branches. The wall between them is artery, so exclude it and retry.
    for (const i of waysBetween(near, view, isSac, arteries)) allowed[i] = 0;
  }
}
