import { checkNumbers, checkPoint } from '@tomokit/ops3d/internal';
import {
  type Affine,
  type Grid,
  type Vec3,
  type WorldPoint,
  invertAffine,
  multiplyAffines,
  perAxis,
  scalingAffine,
  spacingMm,
} from '@tomokit/volume';
import { checkGrid, wrongArgument } from '@tomokit/volume/internal';

/** A cube of voxels whose axes are the world's. For any other shape or axes, give a `Grid` in its place. */
export interface Patch {
  readonly centre: WorldPoint;
  readonly sideVoxels: number;
  readonly voxelMm: number;
}

/** A patch's own coordinates, in mm along its axes. A warp is defined in these coordinates. */
export interface Frame extends Grid {
  readonly centre: Vec3;
  readonly extentMm: Vec3;
  readonly toWorld: Affine;
}

const mostSideVoxels = 1024;

export function frameAround(centre: Vec3, size: Vec3, voxelMm: Vec3): Frame {
  const firstVoxel = perAxis((axis) => centre[axis] - ((size[axis] - 1) * voxelMm[axis]) / 2);
  const extentMm = perAxis((axis) => size[axis] * voxelMm[axis]);
  return {
    centre,
    size,
    extentMm,
    affine: scalingAffine(voxelMm, firstVoxel),
    toWorld: scalingAffine([1, 1, 1]),
  };
}

export function frameOf(patch: Patch | Grid): Frame {
  if (typeof patch === 'object' && patch && 'affine' in patch) {
    checkGrid(patch, 'the patch');
    const frame = frameAround([0, 0, 0], patch.size, spacingMm(patch.affine));
    return { ...frame, toWorld: multiplyAffines(patch.affine, invertAffine(frame.affine)) };
  }
  if (!patch?.centre) throw wrongArgument(patch, 'the patch', '{ centre, sideVoxels, voxelMm }, or a grid');
  const { centre, sideVoxels, voxelMm } = patch;
  checkPoint(centre, "the patch's centre");
  checkNumbers({ sideVoxels }, { least: 1, most: mostSideVoxels, whole: true });
  checkNumbers({ voxelMm }, { least: 1e-6 });
  return frameAround(centre, [sideVoxels, sideVoxels, sideVoxels], [voxelMm, voxelMm, voxelMm]);
}

/** The grid of a patch's voxels, in the same world space as the results of `carryPoint` and `carrySphere`. */
export function patchGrid(patch: Patch | Grid): Grid {
  const { size, affine, toWorld } = frameOf(patch);
  return { size, affine: multiplyAffines(toWorld, affine) };
}
