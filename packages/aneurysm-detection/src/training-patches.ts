import { type Patch, type Warp, foldedShare } from '@tomokit/spline-deform';
import { checkCount } from '@tomokit/training/internal';
import { type LabelMap, type Volume, labelMapOn, reportProgress } from '@tomokit/volume';
import { type Batch, Batches } from './batches.js';
import { type AneurysmCase, type AneurysmCohortOptions, prepareCohort } from './prepare-cohort.js';
import { withoutRim } from './shape-channels.js';
import { type AneurysmStartOptions, aneurysmRecipeFor } from './start.js';

/** A patch as the network saw it, and how it was made. */
export interface TrainingPatch {
  readonly caseName: string;
  /** `lost` was drawn on an aneurysm that the shift moved out of sight. */
  readonly kind: 'aneurysm' | 'lost' | 'negative';
  /** From 0 to 1. */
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

/** The options of `previewAneurysmPatches`. */
export interface AneurysmPreviewOptions extends AneurysmStartOptions, AneurysmCohortOptions {
  /** How many patches to give. Default 32. */
  readonly count?: number;
}

/** The first patches of training on these cases, less the hard negatives that a network would add. */
export async function previewAneurysmPatches(
  cases: readonly AneurysmCase[],
  options: AneurysmPreviewOptions = {},
): Promise<TrainingPatch[]> {
  const { seed = 0, count = 32 } = options;
  checkCount(count, 'count');
  const recipe = aneurysmRecipeFor(options);
  const batches = new Batches(await prepareCohort(cases, recipe, options), recipe, seed);
  const patches: TrainingPatch[] = [];
  for (let step = 1; patches.length < count; step++) {
    await reportProgress(options, { stage: 'drawing patches', done: patches.length, total: count });
    patches.push(...describePatches(await batches.read(step), cases));
  }
  await reportProgress(options, { stage: 'drawing patches', done: count, total: count });
  return patches.slice(0, count);
}
