import { checkNumbers } from '@tomokit/ops3d/internal';
import { affineDeterminant, applyAffine, perAxis } from '@tomokit/volume';
import { checkOptions } from '@tomokit/volume/internal';
import { undeformJacobian, unturn } from './map.js';
import { type Patch, checkPatch, patchGrid } from './patch.js';
import { type Warp, checkWarp } from './warp.js';

/**
 * The share of the patch in which the spline turns the scan inside out, so that anatomy appears twice.
 * It is 0 for a sound warp. The check takes `samplesPerSide`³ evenly spread points (default 12).
 */
export function foldedShare(patch: Patch, warp: Warp, options: { samplesPerSide?: number } = {}): number {
  checkPatch(patch);
  checkWarp(warp);
  checkOptions(options, '{ samplesPerSide: 12 }');
  const { samplesPerSide = 12 } = options;
  checkNumbers({ samplesPerSide }, { least: 1, whole: true });
  const voxelMm = (patch.sideVoxels * patch.voxelMm) / samplesPerSide;
  const { affine } = patchGrid({ centre: patch.centre, sideVoxels: samplesPerSide, voxelMm });
  let folded = 0;
  for (let sample = 0; sample < samplesPerSide ** 3; sample++) {
    const voxel = perAxis((axis) => Math.floor(sample / samplesPerSide ** axis) % samplesPerSide);
    const offset = unturn(applyAffine(affine, voxel), patch, warp);
    if (affineDeterminant(undeformJacobian(offset, patch, warp)) <= 0) folded++;
  }
  return folded / samplesPerSide ** 3;
}
