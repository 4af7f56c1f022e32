import { type Affine, type LabelMap, percentiles } from '@tomokit/volume';
import { type MaskBox, type MaskOptions, borderPoints, boxAround, checkPair, masksOf } from './mask.js';
import { PointTree } from './point-tree.js';

/** The greatest squared distance from a voxel of `from` to the mask `to`, or `atLeast` if that is more. */
function farthestSquared(from: MaskBox, to: MaskBox, m: Affine, atLeast: number): number {
  const tree = new PointTree(borderPoints(to, m));
  const [width, height, depth] = to.size;
  let farthest = atLeast;
  for (const { x: first, y, z, length } of from.runs) {
    const toY = y - to.start[1];
    const toZ = z - to.start[2];
    const rowIsShared = toY >= 0 && toY < height && toZ >= 0 && toZ < depth;
    const toRow = (toZ * height + toY) * width - to.start[0];
    for (let x = first; x < first + length; x++) {
      // Skips what lies within the other mask. Each row of its box ends with background.
      if (rowIsShared && x >= to.start[0] && x < to.start[0] + width)
        x = to.data.indexOf(0, toRow + x) - toRow;
      if (x >= first + length) break;
      const squared = tree.squaredDistance(
        m[0] * x + m[1] * y + m[2] * z,
        m[4] * x + m[5] * y + m[6] * z,
        m[8] * x + m[9] * y + m[10] * z,
        farthest,
      );
      if (squared > farthest) farthest = squared;
    }
  }
  return farthest;
}

/**
 * The symmetric Hausdorff distance between the voxel centres of two filled masks, as SCONet reports it.
 * Infinity if one mask is empty, NaN if both are.
 */
export function hausdorffMm(reference: LabelMap, prediction: LabelMap, options: MaskOptions = {}): number {
  checkPair(reference, prediction);
  const [a, b] = masksOf([reference, prediction], options).map((runs) => boxAround(runs, reference));
  if (!a || !b) return a || b ? Infinity : NaN;
  return Math.sqrt(farthestSquared(a, b, reference.affine, farthestSquared(b, a, reference.affine, 0)));
}

function directed95(from: Float64Array, to: Float64Array): number {
  const tree = new PointTree(to);
  const distances = new Float64Array(from.length / 3);
  for (let n = 0; n < distances.length; n++)
    distances[n] = Math.sqrt(tree.squaredDistance(from[3 * n], from[3 * n + 1], from[3 * n + 2]));
  return percentiles(distances, [95])[0];
}

/**
 * The larger of the two directed 95th percentiles of the distances between border voxels, as the ADAM challenge
 * defines it: a border voxel has background among its 18 neighbours, and the image's edge makes no border.
 * Infinity if only one mask is empty or has no border. NaN if both are empty, or both fill the image.
 */
export function hausdorff95Mm(reference: LabelMap, prediction: LabelMap, options: MaskOptions = {}): number {
  checkPair(reference, prediction);
  const [first, second] = masksOf([reference, prediction], options).map((runs) =>
    boxAround(runs, reference, 1),
  );
  if (!first || !second) return first || second ? Infinity : NaN;
  const [a, b] = [first, second].map((box) => borderPoints(box, reference.affine));
  if (a.length === 0 || b.length === 0) return a.length + b.length > 0 ? Infinity : NaN;
  return Math.max(directed95(a, b), directed95(b, a));
}
