import { type Affine, type Vec3, applyAffine, distanceBetween, perAxis, spacingMm } from './affine.js';
import { TomokitError } from './errors.js';
import { formatQuantity } from './format-number.js';
import { type Grid, checkGrid } from './volume.js';

/** The largest distance between where two affines put the same corner of a box of `size` voxels. */
export function cornerGapMm(size: Vec3, a: Affine, b: Affine): number {
  let gap = 0;
  for (let bits = 0; bits < 8; bits++) {
    const corner = perAxis((axis) => ((bits >> axis) & 1) * size[axis] - 0.5);
    gap = Math.max(gap, distanceBetween(applyAffine(a, corner), applyAffine(b, corner)));
  }
  return gap;
}

/** True if the sizes are equal and the corners agree within a tenth of a voxel, which allows for rounding. */
export function isSameGrid(a: Grid, b: Grid): boolean {
  checkGrid(a, 'the first');
  checkGrid(b, 'the second');
  const toleranceMm = 0.1 * Math.min(...spacingMm(a.affine), ...spacingMm(b.affine));
  return a.size.join() === b.size.join() && cornerGapMm(a.size, a.affine, b.affine) <= toleranceMm;
}

/** Throws a `grid-mismatch` error unless `isSameGrid` holds. */
export function assertSameGrid(a: Grid, b: Grid): void {
  if (isSameGrid(a, b)) return;
  const difference =
    a.size.join() === b.size.join()
      ? `their corners are up to ${formatQuantity(cornerGapMm(a.size, a.affine, b.affine), 2)} mm apart`
      : `one has ${a.size.join('×')} voxels and the other ${b.size.join('×')}`;
  throw new TomokitError(
    'grid-mismatch',
    `the two grids differ: ${difference}; check that they belong to one scan, or resample one onto the other in world space`,
  );
}
