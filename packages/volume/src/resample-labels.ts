import { invertAffine, multiplyAffines } from './affine.js';
import { toClosestRas } from './reorient.js';
import {
  type Grid,
  type LabelArray,
  type LabelMap,
  checkGrid,
  checkLabelMap,
  labelMapOn,
  voxelCount,
  zerosLike,
} from './volume.js';

/** Just over a half, so that rounding in an affine does not decide a tie. */
const half = 0.5 + 1e-4;

/**
 * Resamples a label map onto `grid` by nearest neighbour, with 0 outside the map. A centre midway between two
 * voxels takes the right, anterior or superior one, whatever the axis order.
 */
export function resampleLabels<Data extends LabelArray>(labels: LabelMap<Data>, grid: Grid): LabelMap<Data> {
  checkLabelMap(labels, 'the labels');
  checkGrid(grid, 'the grid');
  const { data, size, affine } = toClosestRas(labels);
  const [ni, nj, nk] = size;
  const [nx, ny, nz] = grid.size;
  const m = multiplyAffines(invertAffine(affine), grid.affine);
  const [di, dj, dk] = [m[0], m[4], m[8]];
  const result = zerosLike(data, voxelCount(grid));
  for (let z = 0, at = 0; z < nz; z++)
    for (let y = 0; y < ny; y++) {
      const i0 = m[1] * y + m[2] * z + m[3] + half;
      const j0 = m[5] * y + m[6] * z + m[7] + half;
      const k0 = m[9] * y + m[10] * z + m[11] + half;
      for (let x = 0; x < nx; x++, at++) {
        const i = i0 + di * x;
        const j = j0 + dj * x;
        const k = k0 + dk * x;
        if (i >= 0 && j >= 0 && k >= 0 && i < ni && j < nj && k < nk) {
          result[at] = data[((k | 0) * nj + (j | 0)) * ni + (i | 0)];
        }
      }
    }
  return labelMapOn(grid, result);
}
