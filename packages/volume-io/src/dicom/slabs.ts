import { depthsOf, inOrderOfPosition, stepsOf } from './depths.js';
import { canPlace } from './placement.js';
import { type Slice, byNumber } from './slice.js';

/** CT runs that overlap further are taken as two contrast phases. */
const mostCtOverlapMm = 20;

/**
 * Joins consecutive slabs that overlap by at most half, as in time-of-flight MRA, into one stack. Each
 * overlap is cut in the middle, since a slab's signal is weakest at its edge.
 */
export function joinedSlabs(parts: Slice[][]): Slice[] | undefined {
  if (parts.length < 2 || parts.some(({ length }) => length < 2)) return undefined;
  const [[reference]] = parts;
  const slabs = parts
    .map((slices) => {
      const depths = depthsOf(slices, reference);
      const [start, end] = [depths[0], depths[depths.length - 1]];
      return { slices, depths, start, end, stepMm: (end - start) / (depths.length - 1) };
    })
    .sort((a, b) => a.start - b.start);
  const joined: Slice[] = [];
  let reached = -Infinity;
  for (const [i, { slices, depths, start, end, stepMm }] of slabs.entries()) {
    const next = slabs.at(i + 1);
    if (next) {
      const halfMm = (Math.min(end - start, next.end - next.start) + stepMm) / 2;
      const mostMm = reference.instance.modality === 'MR' ? halfMm : Math.min(halfMm, mostCtOverlapMm);
      if (!(Math.abs(next.stepMm / stepMm - 1) < 0.1) || end - next.start + stepMm > mostMm + stepMm / 4)
        return undefined;
    }
    const cut = next ? (end + next.start) / 2 + stepMm / 4 : Infinity;
    const kept = [...slices.keys()].filter((at) => depths[at] > reached + stepMm / 4 && depths[at] <= cut);
    kept.forEach((at) => joined.push(slices[at]));
    reached = depths[kept.at(-1)!] ?? reached;
  }
  return canPlace(joined) ? joined : undefined;
}

/** Splits slices, in order of instance number, into runs whose position moves in one direction. */
export function runsOf(slices: Slice[]): Slice[][] {
  const numbered = slices.toSorted(byNumber);
  if (numbered.some((slice, i) => i > 0 && !byNumber(numbered[i - 1], slice))) return [slices];
  const steps = stepsOf(depthsOf(numbered));
  const way = Math.sign(steps.reduce((sum, step) => sum + Math.sign(step), 0));
  const runs = [[numbered[0]]];
  steps.forEach((step, i) =>
    way * step > 0.01 ? runs.at(-1)!.push(numbered[i + 1]) : runs.push([numbered[i + 1]]),
  );
  return runs.map(inOrderOfPosition);
}
