import { type Confusion, countConfusion } from '@tomokit/metrics-kappa';
import {
  type Grid,
  type LabelMap,
  type Vec3,
  type Volume,
  type WorldPoint,
  TomokitError,
  applyAffine,
  invertAffine,
  perAxis,
} from '@tomokit/volume';
import { checkOptions, checkVolume } from '@tomokit/volume/internal';
import { checkReference, isPoint } from './matching.js';

/** The centres of one scan's positive and negative patches, in RAS millimetres. */
export interface PatchReference {
  /** The centres of the aneurysms. */
  readonly positives: readonly WorldPoint[];
  /** The centres of patches without one. */
  readonly negatives: readonly WorldPoint[];
}

/** The patch size and the threshold of `countPatchConfusion`. */
export interface PatchConfusionOptions {
  /** The side of a patch. Default 19, the paper's. */
  readonly sizeMm?: number;
  /** A voxel is predicted at or above this. Default 0.5. */
  readonly threshold?: number;
}

/** The voxels that a cube along the world's axes may hold, as the least and greatest index on each axis. */
function voxelsAround(grid: Grid, centre: WorldPoint, halfMm: number): [low: Vec3, high: Vec3] {
  const m = invertAffine(grid.affine);
  const voxel = applyAffine(m, centre);
  const reach = perAxis(
    (i) => halfMm * (Math.abs(m[4 * i]) + Math.abs(m[4 * i + 1]) + Math.abs(m[4 * i + 2])),
  );
  const low = perAxis((axis) => Math.max(0, Math.ceil(voxel[axis] - reach[axis])));
  const high = perAxis((axis) => Math.min(grid.size[axis] - 1, Math.floor(voxel[axis] + reach[axis])));
  if (!low.every((index, axis) => index <= high[axis])) {
    throw new TomokitError('bad-input', `the patch at ${centre.join(', ')} mm holds no voxel of the scan`);
  }
  return [low, high];
}

function isCalled(
  prediction: Volume | LabelMap,
  centre: WorldPoint,
  halfMm: number,
  threshold: number,
): boolean {
  const { data, size, affine } = prediction;
  const [low, high] = voxelsAround(prediction, centre, halfMm);
  const isInPatch = (mm: number, axis: number): boolean => Math.abs(mm - centre[axis]) <= halfMm;
  for (let z = low[2]; z <= high[2]; z++)
    for (let y = low[1]; y <= high[1]; y++)
      for (let x = low[0]; x <= high[0]; x++) {
        const isPredicted = data[(z * size[1] + y) * size[0] + x] >= threshold;
        if (isPredicted && applyAffine(affine, [x, y, z]).every(isInPatch)) return true;
      }
  return false;
}

/**
 * The patch-wise confusion matrix of Assis et al. A patch is a cube along the world's axes,
 * and is called positive if the centre of any predicted voxel lies in it.
 */
export function countPatchConfusion(
  reference: PatchReference,
  prediction: Volume | LabelMap,
  options: PatchConfusionOptions = {},
): Confusion {
  checkReference(reference, ['positives', 'negatives']);
  checkVolume(prediction, 'the prediction');
  checkOptions(options, '{ sizeMm: 19, threshold: 0.5 }');
  if ('sizeMm' in reference || 'threshold' in reference)
    throw new TomokitError('bad-argument', 'sizeMm and threshold are options, which follow the prediction');
  const { positives, negatives } = reference;
  const { sizeMm = 19, threshold = 0.5 } = options;
  if (![...positives, ...negatives].every(isPoint))
    throw new TomokitError('bad-argument', "a patch's centre is [x, y, z], in RAS millimetres");
  if (!(sizeMm > 0) || !Number.isFinite(threshold)) {
    throw new TomokitError('bad-argument', 'a patch needs a size above 0 mm and a finite threshold');
  }
  return countConfusion(
    [...positives.map(() => 1), ...negatives.map(() => 0)],
    [...positives, ...negatives].map((centre) => Number(isCalled(prediction, centre, sizeMm / 2, threshold))),
    { classes: 2 },
  );
}
