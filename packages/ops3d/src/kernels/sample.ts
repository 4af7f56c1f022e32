import * as tf from '@tensorflow/tfjs-core';
import type { Affine, Vec3 } from '@tomokit/volume';
import { defineKernel } from './kernel.js';

/** What lies beyond the outermost voxels: zeros, which blend in over one voxel, or copies of the edge. */
export type Outside = 'zero' | 'clamp';

interface Neighbour {
  readonly index: tf.Tensor;
  readonly weight: tf.Tensor;
}

/** The eight voxels round each position: flat int32 indices and weights, each [positions, 1]. */
function corners(
  positions: tf.Tensor,
  [depth, height, width]: readonly number[],
  outside: Outside,
): Neighbour[] {
  const strides = [1, width, width * height];
  const [xs, ys, zs] = [width, height, depth].map((length, axis) => {
    const position = tf.clipByValue(tf.slice(positions, [0, axis], [-1, 1]), -1, length);
    const below = tf.floor(position);
    const fraction = tf.sub(position, below);
    return [tf.sub(1, fraction), fraction].map((weight, side): Neighbour => {
      const wanted = tf.add(below, side);
      const inside = tf.clipByValue(wanted, 0, length - 1);
      return {
        index: tf.mul(tf.cast(inside, 'int32'), tf.scalar(strides[axis], 'int32')),
        weight: outside === 'zero' ? tf.mul(weight, tf.cast(tf.equal(wanted, inside), 'float32')) : weight,
      };
    });
  });
  const cross = (first: Neighbour[], second: Neighbour[]): Neighbour[] =>
    first.flatMap((a) =>
      second.map((b) => ({ index: tf.add(a.index, b.index), weight: tf.mul(a.weight, b.weight) })),
    );
  return cross(cross(zs, ys), xs);
}

/** The arguments of `sample`. */
export interface SampleArgs {
  /** [z, y, x, channels] */
  readonly grid: tf.Tensor;
  /** [count, 3] */
  readonly positions: tf.Tensor;
  readonly outside: Outside;
  readonly residual?: tf.Tensor;
}

/** The kernel of `sampleTrilinear`. */
export const sample = defineKernel('Ops3dSample', ({ grid, positions, outside, residual }: SampleArgs) => {
  const voxels = tf.reshape(grid, [-1, grid.shape[3]!]);
  const parts = corners(positions, grid.shape, outside).map(({ index, weight }) =>
    tf.tidy(() => tf.mul(tf.gather(voxels, tf.reshape(index, [-1])), weight)),
  );
  return tf.addN(residual ? [residual, ...parts] : parts);
});

/** The arguments of `sampleGradient`. */
export interface SampleGradientArgs extends Pick<SampleArgs, 'positions' | 'outside'> {
  readonly dy: tf.Tensor;
  readonly gridShape: number[];
}

/** The gradient of `sample` for its grid. */
export const sampleGradient = defineKernel(
  'Ops3dSampleGradient',
  ({ dy, positions, gridShape, outside }: SampleGradientArgs) => {
    const [depth, height, width, channels] = gridShape;
    const all = corners(positions, gridShape, outside);
    const indices = tf.concat(all.map(({ index }) => index));
    const shares = tf.concat(all.map(({ weight }) => tf.mul(dy, weight)));
    return tf.reshape(tf.scatterND(indices, shares, [depth * height * width, channels]), gridShape);
  },
);

/** Where an affine sends the voxels of some planes of a grid, as [count, 3]. */
export function affinePositions(affine: Affine, size: Vec3, firstPlane = 0, planes = size[2]): tf.Tensor {
  const positions = new Float32Array(3 * size[0] * size[1] * planes);
  let next = 0;
  for (let z = firstPlane; z < firstPlane + planes; z++)
    for (let y = 0; y < size[1]; y++)
      for (let x = 0; x < size[0]; x++)
        for (let row = 0; row < 12; row += 4)
          positions[next++] = affine[row] * x + affine[row + 1] * y + affine[row + 2] * z + affine[row + 3];
  return tf.tensor2d(positions, [positions.length / 3, 3]);
}

/** The arguments of `resample`. */
export interface ResampleArgs extends Pick<SampleArgs, 'grid' | 'outside'> {
  readonly affine: Affine;
  readonly size: Vec3;
}

/** Bounds the portable form's working memory. */
const POSITIONS_AT_ONCE = 2 ** 19;

/** The kernel of `resampleAffine`. */
export const resample = defineKernel('Ops3dResample', ({ grid, affine, size, outside }: ResampleArgs) => {
  const [width, height, depth] = size;
  const thickness = Math.ceil(POSITIONS_AT_ONCE / (width * height));
  const slabs = [];
  for (let z = 0; z < depth; z += thickness) {
    const planes = Math.min(thickness, depth - z);
    slabs.push(tf.tidy(() => sample({ grid, positions: affinePositions(affine, size, z, planes), outside })));
  }
  return tf.reshape(tf.concat(slabs), [depth, height, width, -1]);
});
