import { percentiles } from '@tomokit/volume';
import type { Opening } from './openings.js';
import type { Reading } from './reading.js';
import { sum } from './vectors.js';
import type { View } from './view.js';
import type { Patch, Wall } from './wall.js';

/** The neck's least share of the size of all openings. A piece of artery has two of equal size. */
const leastNeckShare = 0.75;
/** Limits on the openings' cost ÷ √(wall area): for any sac, one with a creased neck, and a swollen one. */
const mostOpenness = { plain: 2.2, creased: 2.6, swollen: 3.6 };
const clearCrease = -0.15;
/** A tight bend can mimic a wide-necked sac, but is not this many times as thick as the vessels round it. */
const leastSwelling = 1.6;

/** Cost × length: small for a side branch (a short line) and for a touching vessel (a cheap line). */
const sizeOf = ({ links, cost }: Opening): number => cost * sum(links, ({ lengthMm }) => lengthMm);

const thicknessOf = (patches: readonly Patch[]): number =>
  percentiles(
    patches.map(({ thicknessMm }) => thicknessMm),
    [50],
  )[0];

/** Whether the part that was cut off is a sac, and not a piece of artery, a bend or a bifurcation. */
export function hasNeck({ patches }: Wall, { penalties }: View, { isSac, openings }: Reading): boolean {
  const [neck] = openings;
  const cost = sum(openings, (opening) => opening.cost);
  if (neck.curvature >= 0 || sizeOf(neck) < leastNeckShare * sum(openings, sizeOf)) return false;
  const own = patches.filter((_, i) => isSac[i]);
  const openness = cost / Math.sqrt(sum(own, ({ areaMm2 }) => areaMm2));
  if (openness <= (neck.curvature < clearCrease ? mostOpenness.creased : mostOpenness.plain)) return true;
  const round = patches.filter((_, i) => !isSac[i] && penalties[i] < Infinity);
  return (
    openness <= mostOpenness.swollen &&
    round.length > 0 &&
    thicknessOf(own) >= leastSwelling * thicknessOf(round)
  );
}
