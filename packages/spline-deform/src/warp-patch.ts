import * as tf from '@tensorflow/tfjs-core';
import { sampleTrilinear, volumeToTensor } from '@tomokit/ops3d';
import { activeBackendName } from '@tomokit/ops3d/internal';
import {
  type Grid,
  TomokitError,
  assertSameGrid,
  invertAffine,
  multiplyAffines,
  perAxis,
} from '@tomokit/volume';
import { type Patch, frameOf } from './patch.js';
import { placeKnots, reachOf, refineKnots } from './positions.js';
import { type Readable, checkReadable, confine, cropPatch } from './reader.js';
import { type Warp, checkWarp, identityWarp } from './warp.js';

/**
 * Reads a warped patch with one interpolation: trilinear from a scan, and the nearest voxel from a label map, as int32.
 * Beyond them it is 0. Only the voxels round the patch go to the backend. You dispose the result, which is [z, y, x, 1].
 */
export function warpPatch(scan: Readable, patch: Patch | Grid, warp?: Warp): tf.Tensor4D;
/** Reads the same warped patch from several channels and label maps on one grid, computing positions once. */
export function warpPatch(scans: readonly Readable[], patch: Patch | Grid, warp?: Warp): tf.Tensor4D[];
export function warpPatch(
  given: Readable | readonly Readable[],
  patch: Patch | Grid,
  warp?: Warp,
): tf.Tensor4D | tf.Tensor4D[] {
  const scans = [given].flat();
  checkReadable(scans[0], 'the scan');
  for (const other of scans.slice(1)) assertSameGrid(scans[0], other);
  const frame = frameOf(patch);
  if (!warp && 'warp' in patch && patch.warp)
    throw new TomokitError('bad-argument', 'warpPatch takes its warp after the patch, not in it');
  checkWarp((warp ??= identityWarp));
  activeBackendName();
  const knots = placeKnots(frame, warp, multiplyAffines(invertAffine(scans[0].affine), frame.toWorld));
  const reach = [0, 1, 2].map((axis) => reachOf(knots, axis));
  const start = perAxis((axis) => Math.floor(reach[axis][0]));
  const box = confine(
    { start, size: perAxis((axis) => Math.ceil(reach[axis][1]) + 1 - start[axis]) },
    scans[0],
  );
  const [nx, ny, nz] = frame.size;
  const patches = tf.tidy(() => {
    const positions = refineKnots(knots, frame.size, box.start);
    return scans.map((scan) =>
      tf.tidy(() => {
        const isLabels = scan.kind === 'labels';
        const places = isLabels ? tf.floor(tf.add(positions, 0.5)) : positions;
        const values = sampleTrilinear(volumeToTensor(cropPatch(scan, box)), places, { outside: 'zero' });
        return tf.reshape<tf.Rank.R4>(isLabels ? tf.cast(values, 'int32') : values, [nz, ny, nx, 1]);
      }),
    );
  });
  return Array.isArray(given) ? patches : patches[0];
}
