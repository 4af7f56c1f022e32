import type { Vec3 } from '@tomokit/volume';
import type { Field } from './field.js';
import { clamp } from './vectors.js';

/** Samples along each side of the cube that is cut out round a sac. Its step grows with the sac. */
export const side = 52;
export const strides = [1, side, side * side];
const middle = (side - 1) / 2;

/** A cubic grid of samples, centred on the frame's origin. */
export interface Cube {
  readonly stepMm: number;
  readonly values: Float32Array;
}

/** Trilinear interpolation at a point given in mm. */
export function valueAt({ stepMm, values }: Cube, x: number, y: number, z: number): number {
  x = clamp(x / stepMm + middle, 0, side - 1.001);
  y = clamp(y / stepMm + middle, 0, side - 1.001);
  z = clamp(z / stepMm + middle, 0, side - 1.001);
  const at = ((z | 0) * side + (y | 0)) * side + (x | 0);
  x -= x | 0;
  y -= y | 0;
  z -= z | 0;
  let value = 0;
  for (let i = at, weight = 1 - z; i <= at + side * side; i += side * side, weight = z)
    value +=
      weight *
      ((1 - y) * ((1 - x) * values[i] + x * values[i + 1]) +
        y * ((1 - x) * values[i + side] + x * values[i + side + 1]));
  return value;
}

export const valueAlong = (cube: Cube, from: Vec3, way: Vec3, mm: number): number =>
  valueAt(cube, from[0] + mm * way[0], from[1] + mm * way[1], from[2] + mm * way[2]);

/** A sample's position, in mm from the cube's centre. */
export const positionOf = ({ stepMm }: Cube, index: number): Vec3 => [
  ((index % side) - middle) * stepMm,
  ((Math.floor(index / side) % side) - middle) * stepMm,
  (Math.floor(index / (side * side)) - middle) * stepMm,
];

/** The sample nearest to a point within the cube. */
export const indexOf = ({ stepMm }: Cube, point: Vec3): number =>
  strides.reduce((index, stride, axis) => index + stride * Math.round(point[axis] / stepMm + middle), 0);

export function sampleCube(field: Field, stepMm: number): Cube {
  const values = new Float32Array(side ** 3);
  for (let z = 0, i = 0; z < side; z++)
    for (let y = 0; y < side; y++)
      for (let x = 0; x < side; x++)
        values[i++] = field((x - middle) * stepMm, (y - middle) * stepMm, (z - middle) * stepMm);
  return { stepMm, values };
}

/** A Gaussian blur. `sigma` is in samples. */
export function blur(values: Float32Array, sigma: number): Float32Array {
  const radius = Math.ceil(2.8 * sigma);
  const bell = Float64Array.from({ length: radius + 1 }, (_, i) => Math.exp(-((i / sigma) ** 2) / 2));
  const total = 2 * bell.reduce((a, b) => a + b) - 1;
  const line = new Float64Array(side + 2 * radius);
  // Each pass permutes the axes, so that the next one also reads along rows.
  for (let pass = 0; pass < 3; pass++) {
    const turned = new Float32Array(values.length);
    for (let row = 0; row < side * side; row++) {
      for (let i = 0; i < line.length; i++) line[i] = values[row * side + clamp(i - radius, 0, side - 1)];
      for (let i = radius; i < side + radius; i++) {
        let value = line[i];
        for (let k = 1; k <= radius; k++) value += bell[k] * (line[i - k] + line[i + k]);
        turned[(i - radius) * side * side + row] = value / total;
      }
    }
    values = turned;
  }
  return values;
}
