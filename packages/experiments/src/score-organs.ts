import { binaryCounts, cohenKappa, countConfusion, dice } from '@tomokit/metrics-kappa';
import { hausdorff95Mm, hausdorffMm, meanSurfaceDistanceMm, surfaceDice } from '@tomokit/metrics-surface';
import { type Grid, type LabelMap, affineDeterminant, applyAffine, distanceBetween } from '@tomokit/volume';
import { checkLabelMap, checkList, checkOptions } from '@tomokit/volume/internal';
import { type OrganScore, type Presence, organMetrics } from './evaluation.js';

export const defaultToleranceMm = 1;

/** The organs to score, and how. */
export interface ScoreOrgansOptions {
  /** The names of labels 1, 2 and so on. */
  readonly organs: readonly string[];
  /** The tolerance of surface Dice, in mm. Default 1, as in the FLARE 2021 challenge. */
  readonly toleranceMm?: number;
}

/** The scan's longest diagonal, which bounds every distance. A gantry tilt makes the four unequal. */
function diagonalMm({ size: [x, y, z], affine }: Grid): number {
  const origin = applyAffine(affine, [0, 0, 0]);
  const lengths = [x, -x].flatMap((i) =>
    [y, -y].map((j) => distanceBetween(origin, applyAffine(affine, [i, j, z]))),
  );
  return Math.max(...lengths);
}

function presenceOf(referenceVoxels: number, predictionVoxels: number): Presence {
  if (referenceVoxels > 0) return predictionVoxels > 0 ? 'found' : 'missed';
  return predictionVoxels > 0 ? 'spurious' : 'absent';
}

/** Scores each organ of one scan. The two maps share a grid and a numbering. */
export function scoreOrgans(
  reference: LabelMap,
  prediction: LabelMap,
  options: ScoreOrgansOptions,
): OrganScore[] {
  checkLabelMap(reference, 'the reference');
  checkLabelMap(prediction, 'the prediction');
  checkOptions(options, "{ organs: ['liver', 'spleen'] }");
  const { organs, toleranceMm = defaultToleranceMm } = options;
  checkList(organs, 'the organs');
  const confusion = countConfusion(reference, prediction, { classes: organs.length + 1 });
  const voxelMl = Math.abs(affineDeterminant(reference.affine)) / 1000;
  const worstMm = diagonalMm(reference);
  return organs.map((organ, index) => {
    const label = index + 1;
    const { truePositives, falsePositives, falseNegatives } = binaryCounts(confusion, label);
    const [expected, actual] = [truePositives + falseNegatives, truePositives + falsePositives];
    return {
      organ,
      presence: presenceOf(expected, actual),
      referenceMl: expected * voxelMl,
      predictionMl: actual * voxelMl,
      dice: dice(confusion, label),
      kappa: cohenKappa(confusion, label),
      surfaceDice: surfaceDice(reference, prediction, { label, toleranceMm }),
      hausdorff95Mm: Math.min(worstMm, hausdorff95Mm(reference, prediction, { label })),
      hausdorffMm: Math.min(worstMm, hausdorffMm(reference, prediction, { label })),
      meanSurfaceDistanceMm: Math.min(worstMm, meanSurfaceDistanceMm(reference, prediction, { label })),
    };
  });
}

/** Without an outline there is nothing to compare with, and only the predicted volume is known. */
export function unlabelledScore(score: OrganScore): OrganScore {
  const unknown = Object.fromEntries(organMetrics.map((metric) => [metric, NaN]));
  return { ...score, ...unknown, presence: 'unlabelled', referenceMl: NaN };
}
