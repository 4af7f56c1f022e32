// A decoder level enlarges the coarse grid, joins the skip, and convolves both. Nothing lies between the
// enlarging and the convolution, so together they are eight 2³ convolutions of the coarse grid, one for
// each place in a 2×2×2 block. That takes under half the work, and the enlarged tensor is never made.
import * as tf from '@tensorflow/tfjs-core';
import { type Conv3dOptions, conv3d, conv3dPhases, linear } from '@tomokit/ops3d';
import { type Patch, type Region, cropTo, paddingFor } from './region.js';

export type MergedJoin = {
  /** By the parity of the output's z, y and x. */
  readonly phases: tf.Tensor[];
  /** For the skip, then a channel of ones that brings in the enlarging's bias, but not from the padding. */
  readonly filter: tf.Tensor;
  /** The same for a region that reads no padding, where that channel adds a constant. */
  readonly inside: { filter: tf.Tensor; bias: tf.Tensor };
};

const digits = (index: number, base: number): number[] =>
  [base * base, base, 1].map((place) => Math.floor(index / place) % base);

/** [phase and merged tap, enlarging tap and convolution tap]: 1 where the pair's product belongs to that tap. */
function tapTable(): tf.TensorBuffer<tf.Rank.R2> {
  const table = tf.buffer<tf.Rank.R2>([8 * 8, 8 * 27]);
  const flat = (bits: number[]): number => 4 * bits[0] + 2 * bits[1] + bits[2];
  for (let phase = 0; phase < 8; phase++)
    for (let tap = 0; tap < 27; tap++) {
      const parity = digits(phase, 2);
      const source = digits(tap, 3).map((offset, axis) => parity[axis] + offset + 1);
      const merged = flat(source.map((fine, axis) => (fine >> 1) - parity[axis]));
      table.set(1, 8 * phase + merged, 27 * flat(source.map((fine) => fine & 1)) + tap);
    }
  return table;
}
let taps: tf.TensorBuffer<tf.Rank.R2> | undefined;

/** From an enlarging of [2, 2, 2, middle, in] and a convolution of [3, 3, 3, middle + skip, out]. */
export function mergeJoin(upFilter: tf.Tensor, upBias: tf.Tensor, filter: tf.Tensor): MergedJoin {
  const [middle, inputs] = upFilter.shape.slice(3);
  const [joined, outputs] = filter.shape.slice(3);
  return tf.tidy(() => {
    const [ofEnlarged, ofSkip] = tf.split(
      tf.reshape(filter, [27, joined, outputs]),
      [middle, joined - middle],
      1,
    );
    const right = tf.reshape(tf.transpose(ofEnlarged, [1, 0, 2]), [middle, -1]);
    const products = linear(tf.transpose(tf.reshape(upFilter, [8, middle, inputs]), [0, 2, 1]), right);
    const byPair = tf.transpose(tf.reshape(products, [8, inputs, 27, outputs]), [0, 2, 1, 3]);
    const merged = linear((taps ??= tapTable()).toTensor(), tf.reshape(byPair, [8 * 27, -1]));
    const ofOnes = tf.reshape(linear(upBias, right), [27, 1, outputs]);
    return {
      phases: tf.split(merged, 8).map((phase) => tf.reshape(phase, [2, 2, 2, inputs, outputs])),
      filter: tf.reshape(tf.concat([ofSkip, ofOnes], 1), [3, 3, 3, -1, outputs]),
      inside: { filter: tf.reshape(ofSkip, [3, 3, 3, -1, outputs]), bias: tf.sum(ofOnes, [0, 1]) },
    };
  });
}

function enlargedShare(coarse: Patch, phases: tf.Tensor[], wanted: Region): tf.Tensor {
  const counts = wanted.map(([start, end]) => Math.ceil((end - start) / 2));
  const parts = phases.map((_, place) => {
    const firsts = digits(place, 2).map((offset, axis) => wanted[axis][0] + offset);
    const phase = firsts.reduce((index, first) => 2 * index + (first & 1), 0);
    const read = firsts.map((first, axis) => [(first - 1) >> 1, ((first + 1) >> 1) + counts[axis]] as const);
    return { filter: phases[phase], padding: paddingFor(coarse.region, read) };
  });
  const made = wanted.map(([start], axis) => [start, start + 2 * counts[axis]] as const);
  return cropTo(conv3dPhases({ x: coarse.values, phases: parts }), made, wanted);
}

/** The region `wanted` of the level's first convolution. `padding` is the skip's. */
export function applyJoin(
  { phases, filter, inside }: MergedJoin,
  { coarse, skip, wanted }: { coarse: Patch; skip: tf.Tensor; wanted: Region },
  options: Conv3dOptions,
): tf.Tensor {
  return tf.tidy(() => {
    const residual = tf.tidy(() => enlargedShare(coarse, phases, wanted));
    const { padding, bias = 0 } = options;
    if (typeof padding === 'object' && padding.flat().every((zeros) => zeros <= 0))
      return conv3d(skip, inside.filter, { ...options, bias: tf.add(inside.bias, bias), residual });
    return conv3d([skip, tf.fill(skip.shape.with(4, 1), 1)], filter, { ...options, residual });
  });
}
