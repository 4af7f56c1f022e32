import { wrongArgument } from './arguments.js';
import { TomokitError } from './errors.js';

/** A value for each of x, y and z. */
export type Vec3 = readonly [x: number, y: number, z: number];
/** A position in RAS millimetres. */
export type WorldPoint = Vec3;
/** A 4×4 matrix, row by row, whose last row is 0 0 0 1. */
export type Affine = Float64Array;

/** A ball in world space. */
export interface Sphere {
  readonly centre: WorldPoint;
  readonly radiusMm: number;
}

/** Accepts 12 numbers too, as the last row is not needed to map a point or measure a length. */
function checkAffine(m: Affine): void {
  if (!(m?.length >= 12))
    throw wrongArgument(m, 'an affine', '16 numbers, row by row', { volume: 'pass its affine' });
}

/** Builds a triple from its value on each axis. */
export function perAxis(value: (axis: 0 | 1 | 2) => number): Vec3 {
  return [value(0), value(1), value(2)];
}

/** The straight-line distance between two points. */
export function distanceBetween(a: Vec3, b: Vec3): number {
  return Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2);
}

/** The affine that scales each axis and then shifts. */
export function scalingAffine(scale: Vec3, shift: Vec3 = [0, 0, 0]): Affine {
  const m = new Float64Array(16);
  for (let axis = 0; axis < 3; axis++) {
    m[5 * axis] = scale[axis];
    m[4 * axis + 3] = shift[axis];
  }
  m[15] = 1;
  return m;
}

/** Maps a point, such as a voxel's index to its position in RAS millimetres. */
export function applyAffine(m: Affine, [x, y, z]: Vec3): Vec3 {
  checkAffine(m);
  return [
    m[0] * x + m[1] * y + m[2] * z + m[3],
    m[4] * x + m[5] * y + m[6] * z + m[7],
    m[8] * x + m[9] * y + m[10] * z + m[11],
  ];
}

/** The product a·b: `b` is applied first. */
export function multiplyAffines(a: Affine, b: Affine): Affine {
  checkAffine(a);
  checkAffine(b);
  const product = new Float64Array(16);
  for (let row = 0; row < 4; row++)
    for (let column = 0; column < 4; column++)
      for (let k = 0; k < 4; k++) product[4 * row + column] += a[4 * row + k] * b[4 * k + column];
  return product;
}

function cofactor(m: Affine, row: number, column: number): number {
  const at = (down: number, right: number): number => m[4 * ((row + down) % 3) + ((column + right) % 3)];
  return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
}

/** The determinant of the 3×3 part: a voxel's volume in mm³, negative for left-handed axes. */
export function affineDeterminant(m: Affine): number {
  checkAffine(m);
  return m[0] * cofactor(m, 0, 0) + m[1] * cofactor(m, 0, 1) + m[2] * cofactor(m, 0, 2);
}

/** The inverse affine, such as from a position to a voxel's index. A singular affine is an error. */
export function invertAffine(m: Affine): Affine {
  const determinant = affineDeterminant(m);
  if (determinant === 0 || !m.every(Number.isFinite)) {
    throw new TomokitError('bad-input', 'the affine is singular or not finite, so voxels have no position');
  }
  const inverse = scalingAffine([0, 0, 0]);
  for (let row = 0; row < 3; row++)
    for (let column = 0; column < 3; column++) {
      inverse[4 * row + column] = cofactor(m, column, row) / determinant;
      inverse[4 * row + 3] -= inverse[4 * row + column] * m[4 * column + 3];
    }
  return inverse;
}

/** The distance between neighbouring voxels along each array axis. */
export function spacingMm(m: Affine): Vec3 {
  checkAffine(m);
  return perAxis((axis) => Math.hypot(m[axis], m[4 + axis], m[8 + axis]));
}
