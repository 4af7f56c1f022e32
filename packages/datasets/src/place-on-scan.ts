import {
  type Finding,
  type Grid,
  type LabelMap,
  TomokitError,
  applyAffine,
  invertAffine,
  isSameGrid,
  isTomokitError,
  multiplyAffines,
  perAxis,
  reorientLike,
  resampleLabels,
} from '@tomokit/volume';
import { note } from '@tomokit/volume/internal';

export interface PlaceOptions {
  /** Whether a crop of the scan's own grid is accepted. */
  readonly mayBeCropped?: boolean;
  /** Whether any other grid is resampled in world space. */
  readonly resample?: boolean | ((grid: Grid) => boolean);
}

function isBoxOf(grid: Grid, scan: Grid): boolean {
  const toScan = multiplyAffines(invertAffine(scan.affine), grid.affine).map(Math.round);
  const corners = [
    applyAffine(toScan, [0, 0, 0]),
    applyAffine(
      toScan,
      perAxis((axis) => grid.size[axis] - 1),
    ),
  ];
  return (
    [0, 4, 8].every((row) => Math.hypot(...toScan.subarray(row, row + 3)) === 1) &&
    // Slicer pads its box by a voxel.
    corners.every((corner) => corner.every((index, axis) => index >= -1 && index <= scan.size[axis])) &&
    isSameGrid(grid, { size: grid.size, affine: multiplyAffines(scan.affine, toScan) })
  );
}

/** Puts a label map on the scan's grid. Rounding and axis order may differ; no affine is ever overwritten. */
export function placeOnScan(
  map: LabelMap,
  scan: Grid,
  { mayBeCropped, resample }: PlaceOptions,
): { labels: LabelMap; findings: Finding[] } {
  try {
    return { labels: reorientLike(map, scan), findings: [] };
  } catch (error) {
    if (!isTomokitError(error) || error.code !== 'grid-mismatch') throw error;
    if (mayBeCropped && isBoxOf(map, scan)) return { labels: resampleLabels(map, scan), findings: [] };
    if (!(typeof resample === 'function' ? resample(map) : resample)) {
      throw new TomokitError('grid-mismatch', `${error.message} (--resample)`, { cause: error });
    }
  }
  const labels = resampleLabels(map, scan);
  if (!labels.data.some(Boolean) && map.data.some(Boolean)) {
    throw new TomokitError('grid-mismatch', 'resampled in world space, none of its labels lies in the scan');
  }
  const message = `a label map of ${map.size.join('×')} voxels was resampled onto the scan's grid in world space (nearest voxel)`;
  return { labels, findings: [note('resampled', message)] };
}
