// The map is smooth, so it is computed at a few knots and refined: 4 products a value in place of 40.
import * as tf from '@tensorflow/tfjs-core';
import { interpolateAxis } from '@tomokit/ops3d';
import { type Affine, type Vec3, multiplyAffines, perAxis, scalingAffine } from '@tomokit/volume';
import { latticeSide } from './lattice.js';
import { unwarp } from './map.js';
import type { Frame } from './patch.js';
import { type Warp, largestDisplacementMm } from './warp.js';

/** The scan positions that a coarse cubic lattice over the patch maps to. One knot lies beyond each face. */
export interface Knots {
  /** The number of knots along each axis. */
  readonly count: number;
  /** The x, y and z of each knot. */
  readonly positions: Float64Array;
}

export function placeKnots(frame: Frame, warp: Warp, frameToVoxel: Affine): Knots {
  // The error grows with the displacement, and falls with the cube of the knots' number or faster.
  const fineness = warp.displacementsMm ? (latticeSide(warp.displacementsMm) - 1) / 2 : 1;
  const intervals = Math.min(32, Math.ceil(7.5 * fineness * Math.cbrt(largestDisplacementMm(warp))) || 1);
  const count = intervals + 3;
  const positions = new Float64Array(3 * count ** 3);
  for (let k = 0, at = 0; k < count; k++)
    for (let j = 0; j < count; j++)
      for (let i = 0; i < count; i++) {
        positions[at++] = i;
        positions[at++] = j;
        positions[at++] = k;
      }
  const step = perAxis((axis) => frame.size[axis] / intervals);
  const knotToVoxel = scalingAffine(
    step,
    perAxis((axis) => -step[axis] - 0.5),
  );
  unwarp(positions, frame, warp, multiplyAffines(frame.affine, knotToVoxel), frameToVoxel);
  return { count, positions };
}

/** Bounds on one coordinate of every refined position. */
export function reachOf({ count, positions }: Knots, axis: number): [low: number, high: number] {
  let [low, high, bend] = [Infinity, -Infinity, 0];
  for (let k = 1; k < count - 1; k++)
    for (let j = 1; j < count - 1; j++)
      for (let i = 1; i < count - 1; i++) {
        const at = axis + 3 * (i + count * (j + count * k));
        low = Math.min(low, positions[at]);
        high = Math.max(high, positions[at]);
        for (let stride = 3; stride < positions.length; stride *= count) {
          const second = Math.abs(positions[at - stride] + positions[at + stride] - 2 * positions[at]);
          if (second > bend) bend = second;
        }
      }
  // Along one axis a cubic strays from its chord by an eighth of the second difference; this allows for three.
  return [low - bend, high + bend];
}

/** For each voxel of the patch, the x, y and z that it reads, less `origin`: [voxels, 3]. */
export function refineKnots({ count, positions }: Knots, size: Vec3, origin: Vec3): tf.Tensor2D {
  const coarse = new Float32Array(positions.length);
  for (let axis = 0; axis < 3; axis++)
    for (let i = axis; i < coarse.length; i += 3) coarse[i] = positions[i] - origin[axis];
  const places = size.map((side) =>
    new Float64Array(side).map((_, voxel) => 1 + ((voxel + 0.5) / side) * (count - 3)),
  );
  return tf.tidy(() => {
    const refined = [2, 1, 0].reduce(
      (values, axis) => interpolateAxis(values, places[2 - axis], { axis, method: 'cubic' }),
      tf.tensor(coarse, [count, count, count, 3]),
    );
    return tf.reshape<tf.Rank.R2>(refined, [-1, 3]);
  });
}
