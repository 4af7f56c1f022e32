import {
  type Affine,
  type Vec3,
  affineDeterminant,
  perAxis,
  scalingAffine,
  spacingMm,
} from '@tomokit/volume';

/** A qform as a header stores it. */
export interface Qform {
  /** b, c and d of a unit quaternion whose a is not negative. */
  readonly rotation: Vec3;
  readonly spacing: Vec3;
  /** −1 if the third axis is mirrored. */
  readonly handedness: number;
  readonly offset: Vec3;
}

/** `epsilon` is the precision of the header's numbers: an a² within rounding of 0 is a half turn. */
export function qformToAffine({ rotation, spacing, handedness, offset }: Qform, epsilon: number): Affine {
  const rest = 1 - rotation.reduce((sum, part) => sum + part * part, 0);
  // If `rest` is well below 0, b, c and d are not a rotation, so NaN is the right result.
  const real = rest < 3 * epsilon && rest > -1e-4 ? 0 : Math.sqrt(rest);
  const length = Math.hypot(real, ...rotation);
  const [a, b, c, d] = [real, ...rotation].map((part) => part / length);
  const rows = [
    [1 - 2 * (c * c + d * d), 2 * (b * c - a * d), 2 * (b * d + a * c)],
    [2 * (b * c + a * d), 1 - 2 * (b * b + d * d), 2 * (c * d - a * b)],
    [2 * (b * d - a * c), 2 * (c * d + a * b), 1 - 2 * (b * b + c * c)],
  ];
  const affine = scalingAffine([0, 0, 0], offset);
  const scale = [spacing[0], spacing[1], handedness * spacing[2]];
  rows.forEach((row, r) => row.forEach((value, axis) => (affine[4 * r + axis] = value * scale[axis] + 0)));
  return affine;
}

/** The inverse of `qformToAffine`, for an affine without shear. */
export function affineToQform(affine: Affine): Qform {
  const spacing = spacingMm(affine);
  const handedness = Math.sign(affineDeterminant(affine));
  const scale = [spacing[0], spacing[1], handedness * spacing[2]];
  const [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = [0, 4, 8].map((row) =>
    perAxis((axis) => affine[row + axis] / scale[axis]),
  );
  // Each row is the quaternion times four of one of its parts; the largest part gives the most accurate row.
  const multiples = [
    [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
    [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
    [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
    [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
  ];
  const diagonal = multiples.map((row, i) => row[i]);
  const best = multiples[diagonal.indexOf(Math.max(...diagonal))];
  const length = Math.hypot(...best) * (best[0] < 0 ? -1 : 1);
  const rotation = perAxis((axis) => best[axis + 1] / length);
  return { rotation, spacing, handedness, offset: [affine[3], affine[7], affine[11]] };
}
