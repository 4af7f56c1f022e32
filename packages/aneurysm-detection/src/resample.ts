import type * as tf from '@tensorflow/tfjs-core';
import {
  type Grid,
  type Vec3,
  invertAffine,
  multiplyAffines,
  perAxis,
  scalingAffine,
  spacingMm,
} from '@tomokit/volume';

/** A grid along the same axes and from the same outer corner, with enough voxels of `voxelMm` to cover it. */
export function coveringGrid({ size, affine }: Grid, voxelMm: Vec3): Grid {
  const spacing = spacingMm(affine);
  const scale = perAxis((axis) => voxelMm[axis] / spacing[axis]);
  const shift = perAxis((axis) => (scale[axis] - 1) / 2);
  return {
    // A header's rounding must not add a plane.
    size: perAxis((axis) => Math.max(1, Math.ceil(size[axis] / scale[axis] - 1e-3))),
    affine: multiplyAffines(affine, scalingAffine(scale, shift)),
  };
}

/** For each axis, where the voxels of `to` lie in `from`, as continuous indices. The grids share their axes. */
export function axisPositions(from: Grid, to: Grid): Float64Array[] {
  const m = multiplyAffines(invertAffine(from.affine), to.affine);
  return to.size.map((length, axis) =>
    Float64Array.from({ length }, (_, i) => m[5 * axis] * i + m[4 * axis + 3]),
  );
}

/** A tensor's values. The tensor is disposed. */
export async function takeValues(tensor: tf.Tensor): Promise<Float32Array> {
  try {
    return await tensor.data<'float32'>();
  } finally {
    tensor.dispose();
  }
}
