// Finds the axes along which mirroring would confuse a label with another, or with an unlabelled twin organ.
import { organKey } from '@tomokit/annotations/internal';
import { type Vec3, perAxis } from '@tomokit/volume';
import type { Place, Shapes } from './shapes.js';

export const namesSide = (name: string): boolean => organKey(name).side !== undefined;

const middle: Place = { centreMm: [0, 0, 0], spreadMm: [0, 0, 0] };

/**
 * For each axis, the mean distance between the centres of `a` and `b`. It is 0 unless, in 80% of the pairs,
 * `a` lies on the same side of `b` by more than `spreads` standard deviations.
 */
function keptGapsMm(pairs: readonly (readonly [a: Place, b: Place])[], spreads: number): Vec3 {
  return perAxis((axis) => {
    let [sum, below, above] = [0, 0, 0];
    for (const [a, b] of pairs) {
      const gap = a.centreMm[axis] - b.centreMm[axis];
      const least = spreads * Math.max(a.spreadMm[axis], b.spreadMm[axis]);
      [sum, below, above] = [sum + gap, below + +(gap < -least), above + +(gap > least)];
    }
    return pairs.length > 0 && Math.max(below, above) > 0.8 * pairs.length - 0.01
      ? Math.abs(sum) / pairs.length
      : 0;
  });
}

/**
 * For left-right, front-back and up-down, the labels that keep to one side along that axis. For a pair of
 * labels, only the axis of their widest gap counts: not mirroring it is enough to tell them apart.
 */
export function sidedLabels(cases: readonly Shapes[], names: readonly string[]): string[][] {
  const sides = names.map((name, label) => {
    if (label === 0) return [];
    const pairsWith = (other: number) =>
      cases.flatMap(({ [label]: a, [other]: b }) => (a && (b || !other) ? [[a, b ?? middle] as const] : []));
    const farthest = names.map((_, other) => {
      const gaps = keptGapsMm(pairsWith(other), 0.5);
      return gaps.findIndex((gap) => gap > 0 && gap === Math.max(...gaps));
    });
    // A label that stays clear of the midline may have a twin across it, so left-right always counts.
    return namesSide(name) || keptGapsMm(pairsWith(0), 1)[0] > 0 ? [0, ...farthest] : farthest;
  });
  return [0, 1, 2].map((axis) => names.filter((_, label) => sides[label].includes(axis)));
}
