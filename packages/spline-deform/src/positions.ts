import { type Affine, applyAffine } from '@tomokit/volume';
import { sourcePoint } from './map.js';
import { type Patch, patchGrid } from './patch.js';
import { type Warp, largestDisplacementMm } from './warp.js';

/** Turns [outer, knots, inner] values into [outer, side, inner] by the cubic through the four nearest knots. */
function refine(values: Float32Array, knots: number, side: number, inner: number): Float32Array {
  const outer = values.length / (knots * inner);
  const refined = new Float32Array(outer * side * inner);
  for (let voxel = 0; voxel < side; voxel++) {
    const position = ((voxel + 0.5) / side) * (knots - 3);
    const first = Math.floor(position);
    const t = position - first;
    const a = (-t * (t - 1) * (t - 2)) / 6;
    const b = ((t + 1) * (t - 1) * (t - 2)) / 2;
    const c = (-(t + 1) * t * (t - 2)) / 2;
    const d = ((t + 1) * t * (t - 1)) / 6;
    for (let line = 0; line < outer; line++) {
      let from = (line * knots + first) * inner;
      for (let to = (line * side + voxel) * inner, end = to + inner; to < end; to++, from++) {
        refined[to] =
          a * values[from] +
          b * values[from + inner] +
          c * values[from + 2 * inner] +
          d * values[from + 3 * inner];
      }
    }
  }
  return refined;
}

/**
 * For each voxel of the patch, the x, y and z that it reads, through `worldToVoxel`.
 * The map is smooth, so it is computed at a few knots and refined: 4 products a value in place of 40.
 */
export function sourcePositions(patch: Patch, warp: Warp, worldToVoxel: Affine): Float32Array {
  const side = patch.sideVoxels;
  const { affine } = patchGrid(patch);
  // The error grows with the displacement, and falls with the cube of the knots' number or faster.
  const intervals = Math.min(32, Math.ceil(7.5 * Math.cbrt(largestDisplacementMm(warp))) || 1);
  // One knot lies beyond each face of the patch.
  const knots = intervals + 3;
  const voxelOf = (knot: number): number => ((knot - 1) * side) / intervals - 0.5;
  const coarse = new Float32Array(3 * knots ** 3);
  for (let k = 0, at = 0; k < knots; k++)
    for (let j = 0; j < knots; j++)
      for (let i = 0; i < knots; i++) {
        const point = applyAffine(affine, [voxelOf(i), voxelOf(j), voxelOf(k)]);
        const position = applyAffine(worldToVoxel, sourcePoint(point, patch, warp));
        for (let axis = 0; axis < 3; axis++) coarse[at++] = position[axis];
      }
  return [3, 3 * side, 3 * side * side].reduce<Float32Array>(
    (values, inner) => refine(values, knots, side, inner),
    coarse,
  );
}
