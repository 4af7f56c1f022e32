import { checkNumbers } from '@tomokit/ops3d/internal';
import { type Grid, affineDeterminant, applyAffine, perAxis } from '@tomokit/volume';
import { checkOptions } from '@tomokit/volume/internal';
import { undeformJacobian, unturn } from './map.js';
import { type Patch, frameAround, frameOf } from './patch.js';
import { type Warp, checkWarp } from './warp.js';

/**
 * The share of the patch in which the spline turns the scan inside out, so that anatomy appears twice.
 * It is 0 for a sound warp. The check takes `samplesPerSide`³ evenly spread points (default 12).
 */
export function foldedShare(
  patch: Patch | Grid,
  warp: Warp,
  options: { samplesPerSide?: number } = {},
): number {
  const frame = frameOf(patch);
  checkWarp(warp);
  checkOptions(options, '{ samplesPerSide: 12 }');
  const { samplesPerSide: side = 12 } = options;
  checkNumbers({ samplesPerSide: side }, { least: 1, whole: true });
  const { affine } = frameAround(
    frame.centre,
    [side, side, side],
    perAxis((axis) => frame.extentMm[axis] / side),
  );
  let folded = 0;
  for (let sample = 0; sample < side ** 3; sample++) {
    const voxel = perAxis((axis) => Math.floor(sample / side ** axis) % side);
    const offset = unturn(applyAffine(affine, voxel), frame, warp);
    if (affineDeterminant(undeformJacobian(offset, frame, warp)) <= 0) folded++;
  }
  return folded / side ** 3;
}
