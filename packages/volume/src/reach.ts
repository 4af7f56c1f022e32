import { type Affine, type Vec3, applyAffine, perAxis } from './affine.js';
import { valueRange } from './values.js';

/** The bounding box of a grid's voxel centres after `affine`, as a range on each axis. */
export function reach(size: Vec3, affine: Affine): [low: number, high: number][] {
  const corners = Array.from({ length: 8 }, (_, bits) =>
    applyAffine(
      affine,
      perAxis((axis) => ((bits >> axis) & 1) * (size[axis] - 1)),
    ),
  );
  return size.map((_, axis) => valueRange(corners.map((corner) => corner[axis])));
}
