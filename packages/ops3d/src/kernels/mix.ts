import * as tf from '@tensorflow/tfjs-core';
import { defineKernel } from './kernel.js';
import { type SparseMatrix, rowOfEachEntry } from './sparse.js';

/** The arguments of `mix`. */
export interface MixArgs {
  /** [outer, columns of the matrix, inner] */
  readonly x: tf.Tensor;
  readonly matrix: SparseMatrix;
  /** `max` ignores the weights. Either way an empty row gives 0. */
  readonly reduction: 'sum' | 'max';
}

/** Up to this length a matrix is taken to be a band along an image axis. */
const LONGEST_IMAGE_AXIS = 4096;
const BAND_ROWS = 32;

/** Stock backends multiply dense blocks far faster than they gather. */
function sumInBands(x: tf.Tensor, { starts, columns, weights }: SparseMatrix): tf.Tensor {
  const blocks: tf.Tensor[] = [];
  for (let top = 0; top < starts.length - 1; top += BAND_ROWS) {
    const height = Math.min(BAND_ROWS, starts.length - 1 - top);
    const used = columns.subarray(starts[top], starts[top + height]);
    const left = used.reduce((a, b) => Math.min(a, b), used[0] ?? 0);
    const width = used.reduce((a, b) => Math.max(a, b), left) - left + 1;
    const band = new Float32Array(height * width);
    for (let row = 0; row < height; row++)
      for (let entry = starts[top + row]; entry < starts[top + row + 1]; entry++)
        band[row * width + columns[entry] - left] += weights[entry];
    blocks.push(
      tf.tidy(() => tf.matMul<tf.Tensor>(tf.tensor2d(band, [height, width]), tf.slice(x, left, width))),
    );
  }
  return tf.concat(blocks);
}

function sumByScatter(x: tf.Tensor, matrix: SparseMatrix): tf.Tensor {
  const column = [matrix.columns.length, 1];
  const entries = tf.mul(tf.gather(x, matrix.columns), tf.tensor(matrix.weights, column));
  return tf.scatterND(tf.tensor(rowOfEachEntry(matrix), column), entries, [
    matrix.starts.length - 1,
    x.shape[1]!,
  ]);
}

/** tfjs has no scatter-max, so each entry takes the maximum with the one 1, 2, 4… places on in its row. */
function maxByDoubling(x: tf.Tensor, matrix: SparseMatrix): tf.Tensor {
  const { starts } = matrix;
  const rows = rowOfEachEntry(matrix);
  const lengths = starts.subarray(1).map((end, row) => end - starts[row]);
  const longest = lengths.reduce((a, b) => Math.max(a, b));
  let best = tf.gather(x, matrix.columns);
  for (let reach = 1; reach < longest; reach *= 2) {
    const partners = rows.map((row, entry) => Math.min(entry + reach, starts[row + 1] - 1));
    const previous = best;
    best = tf.tidy(() => tf.maximum(previous, tf.gather(previous, partners)));
    previous.dispose();
  }
  const withZeroRow = tf.concat([best, tf.zeros([1, x.shape[1]!])]);
  return tf.gather(
    withZeroRow,
    lengths.map((length, row) => (length ? starts[row] : rows.length)),
  );
}

/** Applies a sparse matrix along the middle axis. Filters, resizing, gathers and scatters are built on it. */
export const mix = defineKernel('Ops3dMix', ({ x, matrix, reduction }: MixArgs) => {
  const [outer, length, inner] = x.shape;
  const rows = matrix.starts.length - 1;
  const swap = (t: tf.Tensor): tf.Tensor => (outer === 1 ? t : tf.transpose(t, [1, 0, 2]));
  // A band's zeros would spread a NaN or an infinity to all of its rows.
  const suitsBands = () =>
    Math.max(length, rows) <= LONGEST_IMAGE_AXIS && Number.isFinite(tf.sum(x).dataSync()[0]);
  const reduce = reduction === 'max' ? maxByDoubling : suitsBands() ? sumInBands : sumByScatter;
  const mixed = reduce(tf.reshape(swap(x), [length, -1]), matrix);
  return tf.reshape(swap(tf.reshape(mixed, [rows, outer, inner])), [outer, rows, inner]);
});
