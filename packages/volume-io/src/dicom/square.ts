import { type Vec3, perAxis } from '@tomokit/volume';
import { dot, times, unitNormal } from '../geometry.js';
import { axisOf, roundingMm } from './depths.js';
import type { Slice } from './slice.js';

/** Axes within these tolerances of a right angle and of unit length are kept as is. ITK accepts them. */
const [exactCosine, exactLength] = [1.7e-5, 1e-4];

const lengthOf = (vector: Vec3): number => Math.hypot(...vector);
const unit = (vector: Vec3): Vec3 => times(vector, 1 / lengthOf(vector));

/** The part of `vector` at a right angle to the unit vector `axis`. */
const beside = (vector: Vec3, axis: Vec3): Vec3 =>
  perAxis((row) => vector[row] - dot(vector, axis) * axis[row]);

/** The largest angle error, in radians, that rounding of the direction cosines could explain. */
function directionRounding({ plane }: Slice): number {
  const cosines = plane.slice(0, 6);
  if (cosines.every(Number.isInteger)) return 0;
  const isRounded = (step: number): boolean =>
    cosines.every((n) => Math.abs(n / step - Math.round(n / step)) < 1e-3);
  return 2 * ([1e-2, 1e-3, 1e-4].find(isRounded) ?? 1e-5);
}

/**
 * The row and column directions, and the vector from the first slice to the last. They are made perpendicular
 * if they are off by no more than rounding. A gantry tilt is left as it is.
 */
export function squaredAxes(first: Slice, last: Slice): [across: Vec3, down: Vec3, span: Vec3] {
  let [across, down] = [axisOf(first, 0), axisOf(first, 1)].map((axis) =>
    Math.abs(lengthOf(axis) - 1) > exactLength ? unit(axis) : axis,
  );
  const rounding = directionRounding(first);
  const cosine = Math.abs(dot(across, down));
  if (cosine > exactCosine && cosine <= Math.max(rounding, 1e-3)) down = unit(beside(down, unit(across)));
  const span = perAxis((row) => last.position[row] - first.position[row]);
  const normal = unitNormal(across, down);
  const [lengthMm, offMm] = [lengthOf(span), lengthOf(beside(span, normal))];
  if (!(Math.max(Math.abs(dot(span, across)), Math.abs(dot(span, down))) > exactCosine * lengthMm))
    return [across, down, span];
  // Only coordinates that change add rounding error. Under a gantry tilt, only the table's axis does.
  const slackMm = roundingMm * Math.sqrt(span.filter(Boolean).length);
  if (offMm <= slackMm) return [across, down, times(normal, dot(span, normal))];
  if (offMm > slackMm + rounding * lengthMm) return [across, down, span];
  // Over this length, the positions tell the direction better than the rounded cosines.
  across = unit(beside(across, unit(span)));
  return [across, unitNormal(span, across), span];
}
