import { type Patch, type Warp, foldedShare } from '@tomokit/spline-deform';
import { type LabelMap, type Volume, labelMapOn } from '@tomokit/volume';
import type { Batch } from './batches.js';
import { withoutRim } from './shape-channels.js';

/** A patch as the network saw it, and how it was made. */
export interface TrainingPatch {
  readonly caseName: string;
  /** `lost` is a positive patch whose aneurysm the augmentation moved out of the patch. */
  readonly kind: 'aneurysm' | 'lost' | 'negative';
  /** From 0 to 1. */
  readonly image: Volume<Float32Array>;
  /** 1 where the network is taught an aneurysm. */
  readonly label: LabelMap<Uint8Array>;
  /** With `warp`, the input of `warpPatch` in `@tomokit/spline-deform`. It includes `contextVoxels`. */
  readonly patch: Patch;
  readonly warp: Warp;
  /** The share of the patch that the spline deformation folded. */
  readonly foldedShare: number;
}

export function describePatches(
  { samples, labels }: Batch,
  cases: readonly { readonly name: string }[],
): TrainingPatch[] {
  const voxels = labels.length / samples.length;
  return samples.map(({ cube, draw, patch, warp, label: grid }, slot) => {
    const first = slot * voxels;
    const label = new Uint8Array(labels.subarray(first, first + voxels));
    const positiveKind = label.includes(1) ? 'aneurysm' : 'lost';
    return {
      caseName: cases[draw.caseIndex].name,
      kind: draw.positive ? positiveKind : 'negative',
      image: withoutRim(cube, (cube.size[0] - grid.size[0]) / 2),
      label: labelMapOn(grid, label),
      patch,
      warp,
      foldedShare: foldedShare(patch, warp),
    };
  });
}
