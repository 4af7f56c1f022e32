import { type Grid, type Vec3, spacingMm, voxelCount } from '@tomokit/volume';
import { axisWeights } from './field.js';

/** The indices of the non-zero voxels. */
export function nonZeroVoxels(data: ArrayLike<number>): Int32Array {
  const found: number[] = [];
  for (let i = 0; i < data.length; i++) if (data[i] !== 0) found.push(i);
  return Int32Array.from(found);
}

/**
 * Blurs an image that is zero but at `voxels` of `source` onto `target`, a grid in the same box. Arteries fill
 * under 1% of a head, so this is far quicker than filtering every voxel.
 */
export function splat(
  voxels: Int32Array,
  values: Float32Array,
  source: Grid,
  target: Grid,
  sigmaMm: Vec3,
): Float32Array {
  const [sourceMm, targetMm] = [spacingMm(source.affine), spacingMm(target.affine)];
  const [alongX, alongY, alongZ] = sigmaMm.map((sigma, axis) => {
    // Anything narrower than half a voxel of either grid would leave ripples.
    const widest = Math.max(sigma, sourceMm[axis] / 2, targetMm[axis] / 2);
    return axisWeights(source.size[axis], target.size[axis], widest / targetMm[axis]);
  });
  const [width, height] = source.size;
  const [targetWidth, targetHeight] = target.size;
  const share = voxelCount(target) / voxelCount(source);
  const result = new Float32Array(voxelCount(target));
  for (let n = 0; n < voxels.length; n++) {
    if (values[n] === 0) continue;
    const x = voxels[n] % width;
    const y = ((voxels[n] - x) / width) % height;
    const z = Math.floor(voxels[n] / (width * height));
    for (let k = 0; k < alongZ.taps; k++) {
      const inSlice = share * values[n] * alongZ.weights[z * alongZ.taps + k];
      for (let j = 0; j < alongY.taps; j++) {
        const inRow = inSlice * alongY.weights[y * alongY.taps + j];
        const row =
          ((alongZ.first[z] + k) * targetHeight + alongY.first[y] + j) * targetWidth + alongX.first[x];
        for (let i = 0; i < alongX.taps; i++) result[row + i] += inRow * alongX.weights[x * alongX.taps + i];
      }
    }
  }
  return result;
}

/** For each of `voxels` of `source`, the voxel of `target`, a grid in the same box, that holds it. */
export function holdingVoxels(voxels: Int32Array, source: Grid, target: Grid): Int32Array {
  const [width, height] = source.size;
  const along = (index: number, axis: number): number =>
    Math.floor(((index + 0.5) * target.size[axis]) / source.size[axis]);
  return voxels.map((voxel) => {
    const row = Math.floor(voxel / width);
    return (
      (along(Math.floor(row / height), 2) * target.size[1] + along(row % height, 1)) * target.size[0] +
      along(voxel % width, 0)
    );
  });
}
