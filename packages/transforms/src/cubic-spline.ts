// SciPy's order 3: the cubic B-spline through the voxels, whose edges repeat outward.
import * as tf from '@tensorflow/tfjs-core';
import { sampleTrilinear } from '@tomokit/ops3d';
import { mix } from '@tomokit/ops3d/kernels';
import { clamp } from '@tomokit/volume/internal';

const pole = Math.sqrt(3) - 2;
/** Beyond this many voxels, a voxel's weight in the spline is below float32's precision. */
export const splineReach = 12;

/** A voxel's share in the spline's coefficient that lies `distance` voxels away. */
const prefilterWeight = (distance: number): number => Math.sqrt(3) * pole ** Math.abs(distance);

function basis(distance: number): number {
  const d = Math.abs(distance);
  return d < 1 ? 2 / 3 - d * d * (1 - d / 2) : Math.max(2 - d, 0) ** 3 / 6;
}

/** A voxel's share in the spline's value `distance` voxels away. */
export function splineWeight(distance: number): number {
  const below = Math.floor(distance);
  let weight = 0;
  for (let k = below - 1; k <= below + 2; k++) weight += prefilterWeight(k) * basis(distance - k);
  return weight;
}

/** Resamples an axis at `positions`, weighting the voxels within `splineReach` by `weightAt(distance)`. */
export function weighAxis(
  x: tf.Tensor,
  positions: Float64Array,
  axis: number,
  weightAt: (distance: number) => number,
): tf.Tensor {
  const length = x.shape[axis];
  const [starts, columns, weights] = [[0], [], []] as number[][];
  for (const position of positions) {
    const row = new Map<number, number>();
    let total = 0;
    for (let i = Math.ceil(position - splineReach); i <= position + splineReach; i++) {
      const [column, weight] = [clamp(i, 0, length - 1), weightAt(position - i)];
      row.set(column, (row.get(column) ?? 0) + weight);
      total += weight;
    }
    columns.push(...row.keys());
    for (const weight of row.values()) weights.push(weight / total);
    starts.push(columns.length);
  }
  const matrix = {
    columnCount: length,
    starts: Int32Array.from(starts),
    columns: Int32Array.from(columns),
    weights: Float32Array.from(weights),
  };
  const lines = tf.reshape(x, [tf.util.sizeFromShape(x.shape.slice(0, axis)), length, -1]);
  return tf.reshape(mix({ x: lines, matrix, reduction: 'sum' }), x.shape.with(axis, positions.length));
}

/**
 * The spline of [z, y, x, 1] at any positions of [count, 3]. Two neighbouring coefficients have weights of one sign,
 * so one linear read gives both, and eight give all 64 (Sigg and Hadwiger, 2005).
 */
export function sampleSpline(voxels: tf.Tensor, positions: tf.Tensor): tf.Tensor {
  const coefficients = [0, 1, 2].reduce((x, axis) => {
    const places = new Float64Array(x.shape[axis] + 2 * splineReach).map((_, i) => i - splineReach);
    return weighAxis(x, places, axis, prefilterWeight);
  }, voxels);
  const below = tf.floor(positions);
  const t = tf.sub(positions, below);
  const [low, high] = [tf.sub(1, t), t].map((s, side) => {
    const outer = tf.div(tf.mul(tf.square(s), s), 6);
    const rest = tf.sub(1, s);
    const weight = tf.add(outer, tf.sub(2 / 3, tf.mul(tf.square(rest), tf.sub(1, tf.div(rest, 2)))));
    const outward = tf.mul(tf.div(outer, weight), 2 * side - 1);
    return {
      weights: tf.split(weight, 3, 1),
      places: tf.split(tf.add(below, tf.add(outward, side + splineReach)), 3, 1),
    };
  });
  return tf.addN(
    Array.from({ length: 8 }, (_, corner) =>
      tf.tidy(() => {
        const sides = [0, 1, 2].map((axis) => ((corner >> axis) & 1 ? high : low));
        const places = tf.concat(
          sides.map(({ places }, axis) => places[axis]),
          1,
        );
        const values = sampleTrilinear(coefficients, places, { outside: 'clamp' });
        return sides.reduce<tf.Tensor>(
          (product, { weights }, axis) => tf.mul(product, weights[axis]),
          values,
        );
      }),
    ),
  );
}
