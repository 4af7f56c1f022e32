import { type Random, type Vec3, drawNormal, perAxis } from '@tomokit/volume';

/** The point `distance` times `direction` away from `from`. */
export function advance(from: Vec3, direction: Vec3, distance: number): Vec3 {
  return perAxis((axis) => from[axis] + distance * direction[axis]);
}

export function unit(vector: Vec3): Vec3 {
  const length = Math.hypot(...vector);
  return perAxis((axis) => vector[axis] / length);
}

/** Uniform over the unit sphere. */
export function drawDirection(random: Random): Vec3 {
  return unit(perAxis(() => drawNormal(random)));
}
