import { type Patch, type Warp, foldedShare } from '@tomokit/spline-deform';
import { type LabelMap, type Volume, labelMapOn, volumeOn } from '@tomokit/volume';
import type { Batch } from './batches.js';

/** A patch as the network saw it, and how it was made. */
export interface TrainingPatch {
  readonly caseName: string;
  /** `lost` was drawn on an aneurysm that the shift moved out of sight. */
  readonly kind: 'aneurysm' | 'lost' | 'negative';
  /** The network's first channel, from 0 to 1. */
  readonly image: Volume<Float32Array>;
  /** 1 where the network is taught an aneurysm. */
  readonly label: LabelMap<Uint8Array>;
  /** `warpPatch` of `@tomokit/spline-deform` takes these two. The patch includes its rim of context. */
  readonly patch: Patch;
  readonly warp: Warp;
  /** How much of it the spline turned inside out. */
  readonly foldedShare: number;
}

export function describePatches(
  { samples, images, labels }: Batch,
  cases: readonly { readonly name: string }[],
): TrainingPatch[] {
  const channels = images.length / labels.length;
  const voxels = labels.length / samples.length;
  return samples.map(({ draw, patch, warp, label: grid }, slot) => {
    const first = slot * voxels;
    const image = new Float32Array(voxels).map((_, i) => images[(first + i) * channels]);
    const label = new Uint8Array(labels.subarray(first, first + voxels));
    const positiveKind = label.includes(1) ? 'aneurysm' : 'lost';
    return {
      caseName: cases[draw.caseIndex].name,
      kind: draw.positive ? positiveKind : 'negative',
      image: volumeOn(grid, image),
      label: labelMapOn(grid, label),
      patch,
      warp,
      foldedShare: foldedShare(patch, warp),
    };
  });
}
