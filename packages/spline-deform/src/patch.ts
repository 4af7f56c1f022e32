import { checkNumbers, checkPoint } from '@tomokit/ops3d/internal';
import { type Grid, type WorldPoint, perAxis, scalingAffine } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';

/** A cube of voxels whose axes are the world's. */
export interface Patch {
  readonly centre: WorldPoint;
  readonly sideVoxels: number;
  readonly voxelMm: number;
}

const mostSideVoxels = 1024;

export function checkPatch(patch: Patch): void {
  if (!patch?.centre) throw wrongArgument(patch, 'the patch', '{ centre, sideVoxels, voxelMm }');
  const { centre, sideVoxels, voxelMm } = patch;
  checkPoint(centre, "the patch's centre");
  checkNumbers({ sideVoxels }, { least: 1, most: mostSideVoxels, whole: true });
  checkNumbers({ voxelMm }, { least: 1e-6 });
}

/** Where a patch's voxels are. Carried points and spheres are in the same space. */
export function patchGrid(patch: Patch): Grid {
  checkPatch(patch);
  const { centre, sideVoxels, voxelMm } = patch;
  const firstVoxel = perAxis((axis) => centre[axis] - ((sideVoxels - 1) * voxelMm) / 2);
  return {
    size: [sideVoxels, sideVoxels, sideVoxels],
    affine: scalingAffine([voxelMm, voxelMm, voxelMm], firstVoxel),
  };
}
