import {
  type Affine,
  type Finding,
  type Grid,
  TomokitError,
  type Vec3,
  affineDeterminant,
  axisCodes,
  multiplyAffines,
  perAxis,
  scalingAffine,
  spacingMm,
} from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import type { Description } from './header.js';

/** A grid as most programs state it: the step along each array axis, and the first voxel's centre. */
export interface Axes {
  readonly steps: readonly Vec3[];
  readonly origin: Vec3;
}

/** The sign that each RAS coordinate has in another space. */
export const spaceSigns = { RAS: [1, 1, 1], LAS: [-1, 1, 1], LPS: [-1, -1, 1] } as const;

export const dot = (a: Vec3, b: Vec3): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const times = (vector: Vec3, factor: number): Vec3 => perAxis((row) => vector[row] * factor);

/** Converts LPS to RAS, or RAS to LPS: both negate x and y. */
export const toRas = (lps: readonly number[]): Vec3 => [0 - lps[0], 0 - lps[1], lps[2]];

export function unitNormal(a: Vec3, b: Vec3): Vec3 {
  const normal = perAxis((i) => a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
  return times(normal, 1 / Math.hypot(...normal));
}

/** How far the least perpendicular pair of axes is from a right angle. */
export function shearDegrees(m: Affine): number {
  const spacing = spacingMm(m);
  const cosines = perAxis((a) => {
    const b = (a + 1) % 3;
    return Math.abs(m[a] * m[b] + m[4 + a] * m[4 + b] + m[8 + a] * m[8 + b]) / (spacing[a] * spacing[b]);
  });
  return (Math.asin(Math.max(...cosines)) * 180) / Math.PI;
}

/** NIfTI-1 holds float32, so a larger number could not be written. */
const isStorable = (affine: Affine): boolean => affine.every((value) => Number.isFinite(Math.fround(value)));

export function isUsable(affine: Affine): boolean {
  const [x, y, z] = spacingMm(affine);
  // In float32, a smaller voxel would be written with no size.
  return (
    isStorable(affine) && Math.min(x, y, z) > 1e-30 && Math.abs(affineDeterminant(affine)) > 1e-6 * x * y * z
  );
}

export function assertUsable(affine: Affine, part: string): void {
  if (isUsable(affine)) return;
  const fault = isStorable(affine) ? 'is singular (a voxel has no volume)' : 'is not finite';
  throw new TomokitError(
    'bad-input',
    `the header's ${part} ${fault}, so voxels have no position; export the volume again`,
  );
}

export function gridOfAxes(size: Vec3, { steps, origin }: Axes, space: keyof typeof spaceSigns): Grid {
  const [x, y, z] = steps;
  const rows = [0, 1, 2].flatMap((row) => [x[row], y[row], z[row], origin[row]]);
  const affine = multiplyAffines(scalingAffine(spaceSigns[space]), Float64Array.of(...rows, 0, 0, 0, 1));
  assertUsable(affine, 'geometry');
  return { size, affine };
}

export function axesOfGrid({ affine }: Grid, space: keyof typeof spaceSigns): Axes {
  const column = (at: number): Vec3 => perAxis((row) => spaceSigns[space][row] * affine[4 * row + at] + 0);
  return { steps: [0, 1, 2].map(column), origin: column(3) };
}

/** As `axesOfGrid`, with each step split into a spacing and a unit direction. */
export function directionsOfGrid(
  grid: Grid,
  space: keyof typeof spaceSigns,
): { directions: Vec3[]; spacing: Vec3; origin: Vec3 } {
  const { steps, origin } = axesOfGrid(grid, space);
  const spacing = spacingMm(grid.affine);
  return {
    directions: steps.map((step, axis) => perAxis((row) => step[row] / spacing[axis])),
    spacing,
    origin,
  };
}

const unitsMm: [RegExp, number][] = [
  [/^(mm|millimet(er|re)s?|\?*)$/i, 1],
  [/^(cm|centimet(er|re)s?)$/i, 10],
  [/^(m|met(er|re)s?)$/i, 1000],
  [/^([uµμ]m|microns?|micromet(er|re)s?)$/i, 0.001],
];

/** The length of a unit that a text header names. No name means millimetres. */
export const unitMmNamed = (name: string): number | undefined =>
  unitsMm.find(([pattern]) => pattern.test(name))?.[1];

export const unitFindings = (unitMm: number): Finding[] =>
  unitMm === 1
    ? []
    : [warning('units', `the header's unit of length is ${unitMm} mm; lengths were converted`)];

export const noSpacing: Finding = warning(
  'no-spacing',
  'the header gives no voxel size; 1 mm is assumed, so lengths and volumes may be wrong',
);

/** Warnings about a grid of any format: no orientation, shear, or a single slice. */
export function gridFindings({ size, affine }: Grid, placedBy: Description['placedBy']): Finding[] {
  const shear = shearDegrees(affine);
  return [
    placedBy === 'spacing' &&
      warning(
        'no-orientation',
        `the header gives no orientation; ${axisCodes(affine)} is assumed, so left and right may be swapped`,
      ),
    shear > 0.1 &&
      warning('shear', `the axes are ${shear.toFixed(1)}° from perpendicular, as after a gantry tilt`),
    size[2] === 1 &&
      warning('single-slice', `this is a single 2D slice (${size[0]}×${size[1]}), not a 3D volume`),
  ].filter((finding) => finding !== false);
}
