import * as tf from '@tensorflow/tfjs-core';
import type { Padding } from '@tomokit/ops3d';

/** A box of voxels: where it starts and ends (exclusive) along z, y and x. */
export type Region = readonly (readonly [start: number, end: number])[];

/** A tensor that covers part of its level's grid. */
export interface Patch {
  readonly values: tf.Tensor;
  readonly region: Region;
}

export function regionOf(sides: readonly number[], margin = 0): Region {
  return sides.map((side) => [margin, side - margin]);
}

export function sidesOf({ shape }: tf.Tensor): number[] {
  return shape.slice(1, 4);
}

/** What a 3³ convolution reads to give `region`, within a grid of `sides`. */
export function grow(region: Region, sides: readonly number[]): Region {
  return region.map(([start, end], axis) => [Math.max(start - 1, 0), Math.min(end + 1, sides[axis])]);
}

/** The voxels of the next coarser level that cover `region`. */
export function halve(region: Region): Region {
  return region.map(([start, end]) => [Math.floor(start / 2), Math.ceil(end / 2)]);
}

/** The padding with which a convolution of a tensor that covers `held` reads exactly `read`. */
export function paddingFor(held: Region, read: Region): Padding {
  return held.map(([start, end], axis) => [start - read[axis][0], read[axis][1] - end]);
}

/** The part `wanted` of a tensor that covers `held`. */
export function cropTo(x: tf.Tensor, held: Region, wanted: Region): tf.Tensor {
  const starts = wanted.map(([start], axis) => start - held[axis][0]);
  const sides = wanted.map(([start, end]) => end - start);
  return tf.util.arraysEqual(sides, sidesOf(x)) ? x : tf.slice(x, [0, ...starts, 0], [-1, ...sides, -1]);
}

/** Adds zeros at the far faces, until every side is a multiple of `multiple`. */
export function padToMultiple(x: tf.Tensor, multiple: number): tf.Tensor {
  const paddings = sidesOf(x).map((side): [number, number] => [
    0,
    Math.ceil(side / multiple) * multiple - side,
  ]);
  return paddings.some(([, after]) => after) ? tf.pad(x, [[0, 0], ...paddings, [0, 0]]) : x;
}
