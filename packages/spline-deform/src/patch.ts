import { type Grid, TomokitError, type WorldPoint, perAxis, scalingAffine } from '@tomokit/volume';

/** A cube of voxels whose axes are the world's. */
export interface Patch {
  readonly centre: WorldPoint;
  readonly sideVoxels: number;
  readonly voxelMm: number;
}

/** Where a patch's voxels are. Carried points and spheres are in the same space. */
export function patchGrid({ centre, sideVoxels, voxelMm }: Patch): Grid {
  if (!Number.isInteger(sideVoxels) || sideVoxels < 1 || !(voxelMm > 0 && voxelMm < Infinity)) {
    throw new TomokitError(
      'bad-argument',
      `a patch has a whole number of voxels of a positive size, not ${sideVoxels} of ${voxelMm} mm`,
    );
  }
  const firstVoxel = perAxis((axis) => centre[axis] - ((sideVoxels - 1) * voxelMm) / 2);
  return {
    size: [sideVoxels, sideVoxels, sideVoxels],
    affine: scalingAffine([voxelMm, voxelMm, voxelMm], firstVoxel),
  };
}
