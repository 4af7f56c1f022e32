import { type Vec3, multiplyAffines, perAxis, scalingAffine, spacingMm } from './affine.js';
import { TomokitError } from './errors.js';
import { type Grid, checkGrid } from './volume.js';

/** A grid with the same extent and a spacing as near to `wantedMm` as a whole number of voxels allows. */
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

/** A grid with a spacing of exactly `voxelMm` that covers the given one, from the same outer corner. */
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
