import { type Description, networkCost } from '@tomokit/networks';
import type { ValidationWork } from '@tomokit/training';
import { type Grid, voxelCount, withSpacing } from '@tomokit/volume';
import type { SlidingWindowConfig } from './config.js';
import { gridWithAxes } from './prepare.js';

/** Resampling a channel or a class's logits takes as long as this many multiply-adds, for each voxel. */
const workPerValue = 1000;

export function validationWork(
  description: Description,
  { labels, preprocessing, training }: SlidingWindowConfig,
  scan: Grid,
): ValidationWork {
  const { channels, axes, spacingMm, patchVoxels, overlap = 0.5, mirrorAxes = [] } = preprocessing;
  const image = [1, ...patchVoxels.toReversed(), channels.length];
  const patch = networkCost(description, { image }).multiplyAdds;
  const patches = withSpacing(gridWithAxes(scan, axes), spacingMm).size.reduce(
    (count, length, axis) =>
      count * (1 + Math.ceil(Math.max(0, length / patchVoxels[axis] - 1) / (1 - overlap))),
    2 ** mirrorAxes.length,
  );
  return {
    step: 3 * training.batchSize * patch,
    scan: patches * patch + workPerValue * (channels.length + labels.length) * voxelCount(scan),
  };
}
