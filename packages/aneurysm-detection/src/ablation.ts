import { activeBackendName } from '@tomokit/ops3d/internal';
import { selectCentres } from '@tomokit/patch-sampler';
import { type TaskOptions, type WorldPoint, createRandom } from '@tomokit/volume';
import { checkAnnotated } from './check-aneurysms.js';
import type { AnnotatedScan } from './prepare-case.js';
import { isolateBrain, normaliseOnto } from './preprocess.js';
import { aneurysmPresets, resolveRecipe } from './presets.js';
import type { AneurysmRecipe, Sampling } from './recipe.js';

/** A row of the ablation. */
export interface AneurysmVariant {
  readonly name: string;
  /** How it differs, in a few words. */
  readonly description: string;
  readonly recipe: AneurysmRecipe;
}

const { paper } = aneurysmPresets;

const patchSideMm = ({ sampling, processing }: AneurysmRecipe): number =>
  (sampling.patchVoxels + 2 * processing.contextVoxels) * processing.voxelMm;

const withSampling = (recipe: AneurysmRecipe, changes: Partial<Sampling>): AneurysmRecipe => ({
  ...recipe,
  sampling: { ...recipe.sampling, ...changes },
});

function withLoss(recipe: AneurysmRecipe, loss: keyof AneurysmRecipe['training']['losses']): AneurysmRecipe {
  const losses = { ...paper.training.losses, crossEntropy: 0, [loss]: 1 };
  return { ...recipe, training: { ...recipe.training, losses } };
}

/**
 * The variants of the ablation in Table 1 of Assis et al., then the kappa loss that they leave as future
 * work, then `recipe` itself. Model0 is `recipe` with the paper's loss, threshold, positive copies,
 * distortion and numbers of negatives. The distortion is scaled with the patch's side, since the spline spans
 * the patch.
 */
export function aneurysmAblation(recipe: AneurysmRecipe): AneurysmVariant[] {
  const base = resolveRecipe(recipe);
  const { positiveCopies, hardNegativeShare, centres, warp } = paper.sampling;
  const negatives = (share: number) => ({
    ...base.sampling.centres,
    vesselCount: share * centres.vesselCount,
    parenchymaCount: share * centres.parenchymaCount,
  });
  const distortion = (share: number) => ({
    ...base.sampling.warp,
    displacementMm: Number((share * warp.displacementMm).toFixed(2)),
    negativeDisplacementMm: warp.negativeDisplacementMm,
  });
  const model0 = withSampling(withLoss({ ...base, threshold: paper.threshold }, 'crossEntropy'), {
    positiveCopies,
    hardNegativeShare,
    centres: negatives(1),
    warp: distortion(patchSideMm(base) / patchSideMm(paper)),
  });
  const variants: [string, string, AneurysmRecipe][] = [
    ['Model0', 'cross-entropy, 50 distorted copies, 200 negatives', model0],
    ['Model1', 'focal loss', withLoss(model0, 'focal')],
    ['Model2', '5 copies', withSampling(model0, { positiveCopies: 5 })],
    ['Model3', 'no distortion', withSampling(model0, { warp: distortion(0) })],
    ['Model4', '100 negatives', withSampling(model0, { centres: negatives(0.5) })],
    ['kappa', 'kappa loss', withLoss(model0, 'kappa')],
    ['base', 'the preset as it is', base],
  ];
  return variants.map(([name, description, recipe]) => ({ name, description, recipe }));
}

/** The centres of the paper's negative patches in a scan, up to 200. They depend on no model or seed. */
export async function paperNegatives(
  annotated: AnnotatedScan,
  listeners: TaskOptions = {},
): Promise<WorldPoint[]> {
  checkAnnotated(annotated);
  activeBackendName();
  const { scan, aneurysms, ignored = [] } = annotated;
  const brain = await isolateBrain(scan, 'default', listeners);
  const scaled = await normaliseOnto(brain, brain.mask, paper.processing.scaling);
  const avoid = [...aneurysms, ...ignored].map(({ centre }) => centre);
  const { vessel, parenchyma } = selectCentres(scaled, createRandom(0), { ...paper.sampling.centres, avoid });
  return [...vessel, ...parenchyma];
}
