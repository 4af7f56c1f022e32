// Where slices lie along their normal.
import { type Vec3, perAxis } from '@tomokit/volume';
import { dot, unitNormal } from '../geometry.js';
import type { Slice } from './slice.js';

/** Positions are often rounded to a tenth of a millimetre. */
export const roundingMm = 0.101;

export const axisOf = ({ plane }: Slice, axis: 0 | 1): Vec3 => perAxis((row) => plane[3 * axis + row]);
const normalOf = (slice: Slice): Vec3 => unitNormal(axisOf(slice, 0), axisOf(slice, 1));
export const stepsOf = (depths: number[]): number[] => depths.slice(1).map((depth, i) => depth - depths[i]);

/** Distances along the normal of `reference`. */
export function depthsOf(slices: readonly Slice[], reference = slices[0]): number[] {
  const normal = normalOf(reference);
  return slices.map(({ position }) => dot(position, normal));
}

export function inOrderOfPosition(slices: readonly Slice[]): Slice[] {
  const depths = depthsOf(slices);
  return [...slices.keys()].sort((a, b) => depths[a] - depths[b]).map((i) => slices[i]);
}

/** Groups sorted slices by position. The tolerance allows for copies that were rounded differently. */
export function atEachPosition(slices: readonly Slice[]): Slice[][] {
  const steps = stepsOf(depthsOf(slices));
  const usualMm = steps.toSorted((a, b) => a - b)[Math.floor(0.75 * steps.length)];
  const sameMm = Math.max(0.01, Math.min(roundingMm, usualMm / 8));
  const places = [[slices[0]]];
  steps.forEach((step, i) =>
    step > sameMm ? places.push([slices[i + 1]]) : places.at(-1)!.push(slices[i + 1]),
  );
  return places;
}

/** Each depth's index on an even grid of `steps` intervals. Undefined if one is off it, or two coincide. */
export function evenIndices(
  depths: number[],
  steps: number,
  { mm, share } = { mm: roundingMm, share: 0.25 },
): number[] | undefined {
  const stepMm = (depths[depths.length - 1] - depths[0]) / steps;
  const indices: number[] = [];
  for (const depth of depths) {
    const exact = (depth - depths[0]) / stepMm;
    const index = Math.round(exact);
    if (!(Math.abs(exact - index) <= Math.min(share, mm / stepMm)) || index === indices.at(-1))
      return undefined;
    indices.push(index);
  }
  return indices;
}

/** Whether slices that are in order of position are evenly spaced, rounding aside. */
export function areEven(slices: readonly Slice[]): boolean {
  const isTenths = (mm: number): boolean => Math.abs(10 * mm - Math.round(10 * mm)) < 1e-3;
  // Rounding adds up over the coordinates of an oblique stack, and is a large share of a thin slice.
  const tolerance = slices.every(({ position }) => position.every(isTenths))
    ? { mm: normalOf(slices[0]).reduce((sum, part) => sum + roundingMm * Math.abs(part), 0), share: 0.4 }
    : undefined;
  return evenIndices(depthsOf(slices), slices.length - 1, tolerance) !== undefined;
}
