import { percentiles } from '@tomokit/volume';
import type { Opening } from './openings.js';
import type { Reading } from './reading.js';
import { sum } from './vectors.js';
import type { View } from './view.js';
import type { Patch, Wall } from './wall.js';

/** The neck has at least this share of the size of all openings. A piece of artery has two alike. */
const leastNeckShare = 0.75;
/** The most that the openings may cost for the root of the wall's area: of any sac, a creased one, a swollen one. */
const mostOpenness = { plain: 2.2, creased: 2.6, swollen: 3.6 };
const clearCrease = -0.15;
/** A tight bend can seem to have a wide neck, but it is not this many times as thick as the vessels round it. */
const leastSwelling = 1.6;

/** Small for a twig, whose line is short, and for a vessel that touches, whose line is cheap. */
const sizeOf = ({ links, cost }: Opening): number => cost * sum(links, ({ lengthMm }) => lengthMm);

const thicknessOf = (patches: readonly Patch[]): number =>
  percentiles(
    patches.map(({ thicknessMm }) => thicknessMm),
    [50],
  )[0];

/** Whether a reading is of a sac, and not of a piece of artery, a bend or a fork. */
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
