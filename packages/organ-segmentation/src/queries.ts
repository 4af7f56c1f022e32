import { pointPositions } from '@tomokit/pointcloud-features';
import { type Random, applyAffine, drawIndex, drawNormal, perAxis, spacingMm } from '@tomokit/volume';
import type { CompactLabels } from './compact-labels.js';
import { type Box, pointsIn } from './frame.js';
import type { QueryDraw } from './settings.js';

/**
 * Draws query voxels in the window: some near organ surfaces, the rest uniformly. `unitMm` is the length of
 * one unit of the grid's affine.
 */
export function drawQueries(
  random: Random,
  { grid, surface }: CompactLabels,
  window: Box,
  training: QueryDraw,
  unitMm = 1,
): Int32Array {
  const [nx, ny] = grid.size;
  const spacing = spacingMm(grid.affine);
  const origin = applyAffine(grid.affine, [0, 0, 0]);
  const indexOf = (position: number, axis: number): number =>
    Math.min(Math.max(Math.round((position - origin[axis]) / spacing[axis]), 0), grid.size[axis] - 1);
  const first = perAxis((axis) => indexOf(window.low[axis], axis));
  const last = perAxis((axis) => indexOf(window.high[axis], axis));

  const positions = pointPositions({ grid, voxels: surface });
  const anchors = pointsIn(window, positions);
  const nearCount = anchors.length > 0 ? Math.round(training.surfaceShare * training.queries) : 0;
  const voxels = new Int32Array(training.queries);
  const strides = [1, nx, nx * ny];
  for (let n = 0; n < nearCount; n++) {
    const anchor = 3 * anchors[drawIndex(random, anchors.length)];
    const spread = training.surfaceSpreadsMm[n % training.surfaceSpreadsMm.length] / unitMm;
    for (let axis = 0; axis < 3; axis++) {
      const index = indexOf(positions[anchor + axis] + spread * drawNormal(random), axis);
      voxels[n] += strides[axis] * Math.min(Math.max(index, first[axis]), last[axis]);
    }
  }
  for (let n = nearCount; n < voxels.length; n++)
    for (let axis = 0; axis < 3; axis++) {
      voxels[n] += strides[axis] * (first[axis] + drawIndex(random, last[axis] - first[axis] + 1));
    }
  return voxels;
}
