import { type Affine, type Vec3, invertAffine, perAxis, scalingAffine, spacingMm } from './affine.js';

/** For each axis of a new array: the axis of the old one that it runs along, and in which direction (±1). */
export interface AxisOrder {
  readonly from: Vec3;
  readonly sign: Vec3;
}

/** The rotation or reflection nearest to three unit columns: their polar factor, by Newton's iteration. */
function withoutShear(columns: Vec3[]): Vec3[] {
  const m = scalingAffine([0, 0, 0]);
  columns.forEach((column, c) => column.forEach((value, row) => (m[4 * row + c] = value)));
  for (let step = 0; step < 32; step++) {
    const inverse = invertAffine(m);
    for (let row = 0; row < 3; row++)
      for (let c = 0; c < 3; c++) m[4 * row + c] = (m[4 * row + c] + inverse[4 * c + row]) / 2;
  }
  return columns.map((_, c) => perAxis((row) => m[4 * row + c]));
}

/** The array's axes, in an order and with signs that do not depend on how the array is stored. */
function canonicalAxes(affine: Affine): { axis: number; sign: number; direction: Vec3 }[] {
  return spacingMm(affine)
    .map((length, axis) => {
      const sign = Math.sign(affine[axis] || affine[4 + axis] || affine[8 + axis]);
      return { axis, sign, direction: perAxis((row) => (sign * affine[4 * row + axis]) / length) };
    })
    .sort(({ direction: a }, { direction: b }) => b[0] - a[0] || b[1] - a[1] || b[2] - a[2]);
}

/**
 * nibabel's rule: with shear removed, the best-aligned array axis picks its world axis first.
 * Starting from canonical axes settles ties (a 45° tilt) alike in all 48 storage orders.
 */
export function orderToRas(affine: Affine): AxisOrder {
  const axes = canonicalAxes(affine);
  const directions = withoutShear(axes.map(({ direction }) => direction));
  const alignment = directions.map((direction) => Math.max(...direction.map(Math.abs)));
  const from: [number, number, number] = [-1, -1, -1];
  const sign: [number, number, number] = [1, 1, 1];
  for (const i of [0, 1, 2].sort((a, b) => alignment[b] - alignment[a])) {
    const pull = directions[i].map((value, world) => (from[world] < 0 ? Math.abs(value) : -1));
    const world = pull.indexOf(Math.max(...pull));
    from[world] = axes[i].axis;
    sign[world] = directions[i][world] < 0 ? -axes[i].sign : axes[i].sign;
  }
  return { from, sign };
}

/** The direction that each array axis points towards most nearly, such as `RAS` or `LPI`. */
export function axisCodes(affine: Affine): string {
  const { from, sign } = orderToRas(affine);
  return [0, 1, 2]
    .map((axis) => from.indexOf(axis))
    .map((world) => (sign[world] > 0 ? 'RAS' : 'LPI')[world])
    .join('');
}
