import { type Affine, type Vec3, type Volume, scalingAffine } from '@tomokit/volume';
import { scanField } from './field.js';
import { advance, cross, dot, origin, sum, unit, weightedMean } from './vectors.js';

/** Directions spread evenly, on a Fibonacci spiral. */
export function directions(count: number): Vec3[] {
  return Array.from({ length: count }, (_, i) => {
    const [z, angle] = [1 - (2 * i + 1) / count, i * Math.PI * (3 - Math.sqrt(5))];
    return [Math.sqrt(1 - z * z) * Math.cos(angle), Math.sqrt(1 - z * z) * Math.sin(angle), z];
  });
}

export const onShells = (radiiMm: readonly number[], ways: readonly Vec3[]): Vec3[] =>
  radiiMm.flatMap((mm) => ways.map((way) => advance(origin, way, mm)));

/**
 * A local frame at a point, as an affine to the world: x points to where most blood is, and y to where it
 * spreads most across x. All later work is in this frame, so a rotated head is sampled at the same places.
 */
export function frameAt(scan: Volume, centre: Vec3): Affine {
  const field = scanField(scan, scalingAffine([1, 1, 1], centre));
  const points = onShells([2, 3, 4, 5, 6, 7], directions(800));
  const values = points.map((point) => field(...point));
  const mean = sum(values, (value) => value) / values.length;
  const weights = values.map((value) => Math.max(0, value - mean) + 1e-30);
  const x = unit(weightedMean(points, weights));
  const u = unit(cross(x, Math.abs(x[0]) < 0.7 ? [1, 0, 0] : [0, 1, 0]));
  const v = cross(x, u);
  const moment = (a: Vec3, b: Vec3): number => sum(points, (p, i) => weights[i] * dot(p, a) * dot(p, b));
  const angle = Math.atan2(2 * moment(u, v), moment(u, u) - moment(v, v)) / 2;
  const y = advance(advance(origin, u, Math.cos(angle)), v, Math.sin(angle));
  const z = cross(x, y);
  return Float64Array.from([...centre.flatMap((mm, i) => [x[i], y[i], z[i], mm]), 0, 0, 0, 1]);
}
