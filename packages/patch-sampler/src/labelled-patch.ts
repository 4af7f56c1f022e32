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
import type { LabelMap, Sphere, Volume } from '@tomokit/volume';

export interface LabelledPatch {
  /** [z, y, x, 1]. You dispose it. */
  readonly image: tf.Tensor4D;
  /** 1 inside the spheres. */
  readonly label: LabelMap;
  /** Where each sphere has gone, in or out of the patch. */
  readonly spheres: Sphere[];
}

export interface LabelledPatchOptions extends Patch {
  /** Default: none. */
  readonly warp?: Warp;
}

/** A training pair. The label is not warped: each sphere is carried into the patch and drawn there. */
export function readLabelledPatch(
  { scan, aneurysms }: { readonly scan: Volume | VolumeReader; readonly aneurysms: readonly SphereToCarry[] },
  { warp = identityWarp, ...patch }: LabelledPatchOptions,
): LabelledPatch {
  const spheres = aneurysms.map((sphere) => carrySphere(sphere, patch, warp));
  const label = drawSpheres(spheres, patchGrid(patch));
  return { image: warpPatch(scan, patch, warp), label, spheres };
}
