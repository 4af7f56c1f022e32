import { type Vec3, multiplyAffines, perAxis, scalingAffine, spacingMm } from './affine.js';
import { TomokitError } from './errors.js';
import { type Grid, checkGrid } from './volume.js';

/** A grid that fills the same box, edge to edge, with the whole number of voxels that is nearest to the spacing. */
export function withSpacing(grid: Grid, wantedMm: Vec3): Grid {
  checkGrid(grid, 'the grid');
  assertSpacing(wantedMm);
  const presentMm = spacingMm(grid.affine);
  const size = perAxis((axis) =>
    Math.max(1, Math.round((grid.size[axis] * presentMm[axis]) / wantedMm[axis])),
  );
  const step = perAxis((axis) => grid.size[axis] / size[axis]);
  const firstCentre = perAxis((axis) => step[axis] / 2 - 0.5);
  return { size, affine: multiplyAffines(grid.affine, scalingAffine(step, firstCentre)) };
}

/** A grid along the same axes and from the same outer corner, with enough voxels of `voxelMm` to cover it. */
export function coveringGrid({ size, affine }: Grid, voxelMm: Vec3): Grid {
  assertSpacing(voxelMm);
  const spacing = spacingMm(affine);
  const scale = perAxis((axis) => voxelMm[axis] / spacing[axis]);
  const shift = perAxis((axis) => (scale[axis] - 1) / 2);
  return {
    // A header's rounding must not add a plane.
    size: perAxis((axis) => Math.max(1, Math.ceil(size[axis] / scale[axis] - 1e-3))),
    affine: multiplyAffines(affine, scalingAffine(scale, shift)),
  };
}

export function assertSpacing(stepsMm: Vec3): void {
  if (stepsMm?.length === 3 && stepsMm.every((step) => step > 0 && step < Infinity)) return;
  throw new TomokitError(
    'bad-argument',
    `a spacing is three positive lengths, not ${[stepsMm].flat().join('×')}`,
  );
}
