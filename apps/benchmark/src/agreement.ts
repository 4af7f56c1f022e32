import type { Result } from './job.js';

type Measure = (ours: ArrayLike<number>, theirs: ArrayLike<number>) => number;

const measures = {
  /** The largest gap, as a share of their largest value. */
  values(ours, theirs) {
    let [gap, largest] = [0, 0];
    for (let i = 0; i < ours.length; i++) {
      gap = Math.max(gap, Math.abs(ours[i] - theirs[i]));
      largest = Math.max(largest, Math.abs(theirs[i]));
    }
    return gap / largest;
  },
  /** The voxels that differ, as a share of those that they label. */
  labels(ours, theirs) {
    let [different, labelled] = [0, 0];
    for (let i = 0; i < ours.length; i++) {
      if (ours[i] !== theirs[i]) different++;
      if (theirs[i] !== 0) labelled++;
    }
    return different / labelled;
  },
} satisfies Record<string, Measure>;

/** That of the worst part. Results that are empty or all 0 prove nothing, and give NaN. */
export function disagreementOf(ours: Result, theirs: Result, compare: keyof typeof measures): number {
  if (ours.length === 0) return NaN;
  if (ours.length !== theirs.length || ours.some(({ length }, i) => length !== theirs[i].length))
    return Infinity;
  return Math.max(...ours.map((part, i) => measures[compare](part, theirs[i])));
}
