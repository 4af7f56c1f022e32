import { checkVoxelCount } from '@tomokit/segmentation/internal';
import { resampleVolume } from '@tomokit/transforms';
import {
  type Grid,
  type TaskOptions,
  type Volume,
  applyAffine,
  perAxis,
  scalingAffine,
  spacingMm,
} from '@tomokit/volume';
import { cornerGapMm, reach } from '@tomokit/volume/internal';

/** Slices resampled at once: few, to leave memory for the network. Changing it alters rounding. */
export const slabSlices = 16;

/** An axis-aligned grid that covers this one, or the grid itself if its tilt is within half a voxel. */
export function uprightGrid(grid: Grid): Grid {
  const { size, affine } = grid;
  const spacing = spacingMm(affine);
  const untilted = scalingAffine(spacing, applyAffine(affine, [0, 0, 0]));
  if (cornerGapMm(size, affine, untilted) <= Math.min(...spacing) / 2) return grid;
  const box = reach(size, affine);
  return {
    size: perAxis((axis) => Math.round((box[axis][1] - box[axis][0]) / spacing[axis]) + 1),
    affine: scalingAffine(
      spacing,
      perAxis((axis) => box[axis][0]),
    ),
  };
}

/** Resamples an oblique scan, given in its closest RAS order, onto the world's axes; gives any other back. */
export async function makeUpright(scan: Volume, { signal, onProgress }: TaskOptions): Promise<Volume> {
  const grid = uprightGrid(scan);
  if (grid === scan) return scan;
  checkVoxelCount(grid, 'crop the oblique scan');
  return resampleVolume(scan, { signal, onProgress, grid, slabSlices });
}
