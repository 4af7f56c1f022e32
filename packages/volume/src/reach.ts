import { type Affine, type Vec3, applyAffine, perAxis } from './affine.js';
import { valueRange } from './values.js';

/** The range, along each axis, of where `affine` puts the voxel centres of a box. */
export function reach(size: Vec3, affine: Affine): [low: number, high: number][] {
  const corners = Array.from({ length: 8 }, (_, bits) =>
    applyAffine(
      affine,
      perAxis((axis) => ((bits >> axis) & 1) * (size[axis] - 1)),
    ),
  );
  return size.map((_, axis) => valueRange(corners.map((corner) => corner[axis])));
}
