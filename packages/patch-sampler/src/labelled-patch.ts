import type * as tf from '@tensorflow/tfjs-core';
import { drawSpheres } from '@tomokit/annotations';
import {
  type SphereToCarry,
  type Patch,
  type VolumeReader,
  type Warp,
  carrySphere,
  identityWarp,
  patchGrid,
  warpPatch,
} from '@tomokit/spline-deform';
import { type LabelMap, type Sphere, TomokitError, type Volume } from '@tomokit/volume';
import { checkList, checkOptions, wrongArgument } from '@tomokit/volume/internal';

/** An image and its label, on the patch's grid. */
export interface LabelledPatch {
  /** [z, y, x, 1]. You dispose it. */
  readonly image: tf.Tensor4D;
  /** 1 inside the spheres. */
  readonly label: LabelMap;
  /** Where each sphere has gone, in or out of the patch. */
  readonly spheres: Sphere[];
}

/** A patch, and the warp through which it is read. */
export interface LabelledPatchOptions extends Patch {
  /** Default: none. */
  readonly warp?: Warp;
}

/** A scan with its aneurysms, as a head phantom or a loaded case has them. */
export interface PatchSource {
  readonly scan: Volume | VolumeReader;
  readonly aneurysms: readonly SphereToCarry[];
}

/** Reads a warped patch and its label. The label is not resampled: each sphere is moved and then drawn. */
export function readLabelledPatch(source: PatchSource, options: LabelledPatchOptions): LabelledPatch {
  if (!source?.scan) throw wrongArgument(source, 'the case', '{ scan, aneurysms }');
  checkList(source.aneurysms, 'aneurysms');
  checkOptions(options, '{ centre, sideVoxels, voxelMm, warp }');
  // `warpPatch` takes a third argument, so this slip is likely, and it would train without augmentation.
  if (arguments.length > 2)
    throw new TomokitError(
      'bad-argument',
      'readLabelledPatch takes its warp in the patch: { ...patch, warp }',
    );
  const { scan, aneurysms } = source;
  const { warp = identityWarp, ...patch } = options;
  const spheres = aneurysms.map((sphere) => carrySphere(sphere, patch, warp));
  const label = drawSpheres(spheres, patchGrid(patch));
  return { image: warpPatch(scan, patch, warp), label, spheres };
}
