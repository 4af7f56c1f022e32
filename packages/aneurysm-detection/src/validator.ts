import { matchDetections } from '@tomokit/metrics-adam';
import { type NetworkCost, networkCost } from '@tomokit/networks';
import { planTiles } from '@tomokit/patch-sampler';
import type { ValidationScores, ValidationWork } from '@tomokit/training';
import { describeUNet } from '@tomokit/unet3d';
import {
  type Grid,
  type WorldPoint,
  coveringGrid,
  distanceBetween,
  perAxis,
  voxelCount,
} from '@tomokit/volume';
import { allowableCodes } from '@tomokit/volume/internal';
import type { DetectOptions, Detector } from './detector.js';
import type { AnnotatedScan } from './prepare-case.js';
import type { AneurysmRecipe } from './recipe.js';
import { channelCount } from './shape-channels.js';

/** The cost of skull stripping and resampling one voxel, as multiply-adds. */
const workPerVoxel = 1500;

/** The network's cost for a batch of this many cubes. */
export function costOf(
  { network, processing }: AneurysmRecipe,
  cubes: number,
  sideVoxels: number,
): NetworkCost {
  const [inputChannels, side] = [channelCount(processing), sideVoxels >> Number(processing.pooled)];
  const description = describeUNet({ ...network, inputChannels, classes: 1 });
  return networkCost(description, { image: [cubes, side, side, side, inputChannels] });
}

export function validationWork(recipe: AneurysmRecipe, scan: Grid): ValidationWork {
  const { processing, sampling, training } = recipe;
  const { voxelMm, tileVoxels, contextVoxels } = processing;
  const tiles = planTiles(
    coveringGrid(
      scan,
      perAxis(() => voxelMm),
    ).size,
    processing,
  ).length;
  return {
    step: 3 * costOf(recipe, training.batchSize, sampling.patchVoxels).multiplyAdds,
    scan:
      tiles * costOf(recipe, 1, tileVoxels - 2 * contextVoxels).multiplyAdds +
      workPerVoxel * voxelCount(scan),
  };
}

/** Scores detections at the model's threshold, by the ADAM challenge's hit rule. The score is F1. */
export async function scoreDetector(
  detector: Detector,
  cases: Iterable<AnnotatedScan>,
  _: AneurysmRecipe,
  options: DetectOptions,
): Promise<ValidationScores> {
  let [scans, lesions, found, falsePositives] = [0, 0, 0, 0];
  for (const { scan, aneurysms, ignored = [] } of cases) {
    const { detections } = await detector.detect(scan, { ...options, allow: allowableCodes });
    const match = matchDetections({ rule: 'official', aneurysms }, detections);
    const isFalse = ({ centre }: { centre: WorldPoint }, i: number) =>
      match.detections[i].outcome !== 'hit' &&
      ignored.every((sphere) => distanceBetween(centre, sphere.centre) > sphere.radiusMm);
    scans++;
    lesions += aneurysms.length;
    found += match.found;
    falsePositives += detections.filter(isFalse).length;
  }
  return {
    score: lesions > 0 ? (2 * found) / (found + lesions + falsePositives) : 1 / (1 + falsePositives),
    sensitivity: lesions > 0 ? found / lesions : null,
    falsePositivesPerCase: falsePositives / scans,
  };
}
