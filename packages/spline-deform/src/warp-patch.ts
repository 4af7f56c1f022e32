import * as tf from '@tensorflow/tfjs-core';
import { sampleTrilinear, volumeToTensor } from '@tomokit/ops3d';
import {
  type CropOptions,
  type Grid,
  TomokitError,
  type Vec3,
  type Volume,
  cropVolume,
  invertAffine,
  perAxis,
} from '@tomokit/volume';
import { checkGrid, checkVolume } from '@tomokit/volume/internal';
import { type Patch, checkPatch } from './patch.js';
import { type Knots, placeKnots, reachOf, refineKnots } from './positions.js';
import { type Warp, checkWarp, identityWarp } from './warp.js';

/** A scan that is kept elsewhere, such as on disk. */
export interface VolumeReader extends Grid {
  readonly kind: 'image';
  /** As `cropVolume`, for a box within the scan. */
  crop(box: Omit<CropOptions, 'fill'>): Volume;
}

/** The box of the scan that the patch can touch. */
function confine(knots: Knots, size: Vec3): { start: Vec3; size: Vec3 } {
  const spans = size.map((length, axis) => {
    const [low, high] = reachOf(knots, axis);
    const [first, last] = [Math.floor(low), Math.ceil(high)].map((i) => Math.min(Math.max(i, 0), length - 1));
    return { first, last };
  });
  return {
    start: perAxis((axis) => spans[axis].first),
    size: perAxis((axis) => spans[axis].last - spans[axis].first + 1),
  };
}

/**
 * Reads a warped patch from a scan, with one trilinear interpolation and 0 outside the scan.
 * Only the voxels round the patch go to the backend. You dispose the result, which is [z, y, x, 1].
 */
export function warpPatch(scan: Volume | VolumeReader, patch: Patch, warp?: Warp): tf.Tensor4D {
  const isReader = (given: Volume | VolumeReader): given is VolumeReader => 'crop' in Object(given);
  if (isReader(scan)) checkGrid(scan, 'the scan');
  else checkVolume(scan, 'the scan');
  checkPatch(patch);
  if (!warp && 'warp' in patch && patch.warp)
    throw new TomokitError('bad-argument', 'warpPatch takes its warp after the patch, not in it');
  checkWarp((warp ??= identityWarp));
  if ((scan.kind as string) === 'labels') {
    throw new TomokitError('bad-argument', 'a label map cannot be interpolated; carry its spheres instead');
  }
  const side = patch.sideVoxels;
  const knots = placeKnots(patch, warp, invertAffine(scan.affine));
  const box = confine(knots, scan.size);
  const crop = isReader(scan) ? scan.crop(box) : cropVolume(scan, box);
  return tf.tidy(() => {
    const values = sampleTrilinear(volumeToTensor(crop), refineKnots(knots, side, box.start), {
      outside: 'zero',
    });
    return tf.reshape<tf.Rank.R4>(values, [side, side, side, 1]);
  });
}
