import type { LabelMap } from '@tomokit/volume';
import { type MaskOptions, borderPoints, boxAround, checkPair, masksOf } from './mask.js';
import { PointTree } from './point-tree.js';

function totalMm(from: Float64Array, to: Float64Array): number {
  const tree = new PointTree(to);
  let total = 0;
  for (let i = 0; i < from.length; i += 3)
    total += Math.sqrt(tree.squaredDistance(from[i], from[i + 1], from[i + 2]));
  return total;
}

/**
 * The mean, over the border voxels of both masks, of the distance to the other's border: MONAI's symmetric average
 * surface distance, or ASSD. A border voxel has a face on the background or on the image's edge.
 * Infinity if one mask is empty, NaN if both are.
 */
export function meanSurfaceDistanceMm(
  reference: LabelMap,
  prediction: LabelMap,
  options: MaskOptions = {},
): number {
  checkPair(reference, prediction);
  const [first, second] = masksOf([reference, prediction], options).map((runs) => boxAround(runs, reference));
  if (!first || !second) return first || second ? Infinity : NaN;
  const [a, b] = [first, second].map((box) => borderPoints(box, reference.affine, 6));
  return (3 * (totalMm(a, b) + totalMm(b, a))) / (a.length + b.length);
}
