import type { Detection } from '@tomokit/annotations';
import { checkNumbers } from '@tomokit/ops3d/internal';
import {
  TomokitError,
  type Volume,
  affineDeterminant,
  connectedComponents,
  labelMapOn,
} from '@tomokit/volume';
import { checkOptions, checkVolume } from '@tomokit/volume/internal';

/** The options of `findDetections`. */
export interface FindDetectionsOptions {
  /** The probability from which a voxel counts. */
  readonly threshold: number;
  /** Smaller components are dropped. Default 0. */
  readonly minVolumeMm3?: number;
}

export function checkThreshold(threshold: number): void {
  if (!(threshold > 0 && threshold <= 1)) {
    throw new TomokitError('bad-argument', `a threshold is above 0 and at most 1, not ${threshold}`);
  }
}

/** Probabilities saturate above this, so they no longer rank detections. */
const sureProbability = 0.999;

/** A component's score, from its probabilities in ascending order. */
function scoreOf(sorted: Float32Array, minVoxels: number, threshold: number): number {
  const sure = Math.max(sureProbability, threshold);
  const level = sorted[sorted.length - minVoxels];
  if (level < sure) return level;
  const sureVoxels = sorted.length - sorted.findIndex((value) => value >= sure);
  return sure + (1 - sure) * (1 - minVoxels / sureVoxels);
}

/**
 * Thresholds a probability map into detections, best first: its 26-connected components, each with its
 * centroid and equivalent-sphere diameter. The score is the highest threshold that leaves `minVolumeMm3` of
 * the component, so one confident voxel cannot lift it. From 0.999 up, where probabilities saturate, the
 * score rises towards 1 with the saturated volume.
 */
export function findDetections(probability: Volume, options: FindDetectionsOptions): Detection[] {
  checkVolume(probability, 'the probability');
  checkOptions(options, '{ threshold: 0.5 }');
  const { threshold, minVolumeMm3 = 0 } = options;
  checkNumbers({ minVolumeMm3 });
  checkThreshold(threshold);
  const { data } = probability;
  const voxelMm3 = Math.abs(affineDeterminant(probability.affine));
  const minVoxels = Math.max(1, Math.ceil(minVolumeMm3 / voxelMm3));
  const found = new Uint8Array(data.length);
  for (let i = 0; i < data.length; i++) if (data[i] >= threshold) found[i] = 1;
  const { ids, components } = connectedComponents(labelMapOn(probability, found));

  // Groups the probabilities by component. `next` holds each component's write position.
  const next = new Int32Array(components.length + 2);
  for (const { id, voxels } of components) next[id + 1] = next[id] + voxels;
  const grouped = new Float32Array(next[components.length + 1]);
  for (let i = found.indexOf(1); i >= 0; i = found.indexOf(1, i + 1)) grouped[next[ids.data[i]]++] = data[i];

  return components
    .filter(({ voxels }) => voxels >= minVoxels)
    .map(({ id, voxels, centroid }) => ({
      centre: centroid,
      sizeMm: Math.cbrt((6 * voxels * voxelMm3) / Math.PI),
      score: scoreOf(grouped.subarray(next[id] - voxels, next[id]).sort(), minVoxels, threshold),
    }))
    .sort((a, b) => b.score - a.score);
}
