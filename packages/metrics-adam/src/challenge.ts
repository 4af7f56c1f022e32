import { binaryCounts, countConfusion, dice } from '@tomokit/metrics-kappa';
import { hausdorff95Mm } from '@tomokit/metrics-surface';
import {
  type LabelMap,
  type Sphere,
  type Volume,
  type WorldPoint,
  TomokitError,
  assertSameGrid,
  connectedComponents,
  labelMapOn,
} from '@tomokit/volume';
import { checkVolume } from '@tomokit/volume/internal';
import { type CaseMatch, type ScoredPoint, checkReference, matchDetections } from './matching.js';

/** One case of the ADAM challenge. */
export interface AdamReference {
  /** The untreated aneurysms, from `location.txt`. */
  readonly aneurysms: readonly Sphere[];
  /** From `aneurysms.nii.gz`: 1 untreated, 2 treated. */
  readonly labels: LabelMap;
}

/** One case's result in the challenge's task 2. */
export interface SegmentationScore extends CaseMatch {
  /** The Dice coefficient. It and `volumeSimilarity` are 0 if one mask is empty, and NaN if both are. */
  readonly dice: number;
  readonly volumeSimilarity: number;
  /** Infinity if one mask is empty, NaN if both are. */
  readonly hausdorff95Mm: number;
  /** The centroids of the predicted components, in the order of `detections`. */
  readonly centroids: readonly WorldPoint[];
}

/** Splits the challenge's label map into masks of untreated (1) and treated (2) aneurysms. */
export function splitAdamLabels(labels: LabelMap): { untreated: LabelMap; treated: LabelMap } {
  checkVolume(labels, 'the labels');
  const { data } = labels;
  const untreated = new Uint8Array(data.length);
  const treated = new Uint8Array(data.length);
  for (let i = 0; i < data.length; i++) {
    if (data[i] === 0) continue;
    if (data[i] === 1) untreated[i] = 1;
    else if (data[i] === 2) treated[i] = 1;
    else throw new TomokitError('bad-input', `label ${data[i]} is neither 1 (untreated) nor 2 (treated)`);
  }
  return { untreated: labelMapOn(labels, untreated), treated: labelMapOn(labels, treated) };
}

/** Scores ADAM task 1, detection. A false positive whose nearest voxel is labelled treated is ignored. */
export function scoreAdamDetection(reference: AdamReference, detections: readonly ScoredPoint[]): CaseMatch {
  checkReference(reference, ['aneurysms', 'labels']);
  const { aneurysms, labels } = reference;
  return matchDetections(
    {
      rule: 'official',
      aneurysms,
      treated: splitAdamLabels(labels).treated,
    },
    detections,
  );
}

/** Scores ADAM task 2, segmentation. Voxels above 0.5 are predicted, except in treated aneurysms. */
export function scoreAdamSegmentation(
  reference: AdamReference,
  prediction: Volume | LabelMap,
): SegmentationScore {
  checkReference(reference, ['aneurysms', 'labels']);
  checkVolume(prediction, 'the prediction');
  const { aneurysms, labels } = reference;
  const { untreated, treated } = splitAdamLabels(labels);
  assertSameGrid(labels, prediction);
  const { data } = prediction;
  const mask = labelMapOn(labels, new Uint8Array(data.length));
  for (let i = 0; i < data.length; i++) if (data[i] > 0.5 && treated.data[i] === 0) mask.data[i] = 1;

  const confusion = countConfusion(untreated, mask, { classes: 2 });
  const { truePositives, falsePositives, falseNegatives } = binaryCounts(confusion);
  const centroids = connectedComponents(mask).components.map(({ centroid }) => centroid);
  return {
    ...matchDetections(
      { rule: 'official', aneurysms },
      centroids.map((centre) => ({ centre })),
    ),
    dice: dice(confusion),
    volumeSimilarity:
      1 - Math.abs(falsePositives - falseNegatives) / (2 * truePositives + falsePositives + falseNegatives),
    hausdorff95Mm: hausdorff95Mm(untreated, mask),
    centroids,
  };
}
