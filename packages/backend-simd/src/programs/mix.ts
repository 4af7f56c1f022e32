import * as tf from '@tensorflow/tfjs-core';
import type { MixArgs } from '@tomokit/ops3d/kernels';
import { loop, vectorsOf, when } from '../emit/control.js';
import { Int } from '../emit/int.js';
import { FLOAT_BYTES, LANES, Vec } from '../emit/vec.js';
import { emptyTensor } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { part } from './split.js';

/** As many sums as stay in registers. */
const GROUP_FLOATS = 32;
const TASK_COLUMNS = 16 * GROUP_FLOATS;
const TASK_ROWS = 256;

type Plan = { reduction: MixArgs['reduction']; tail: number };
type Args = {
  x: tf.Tensor;
  y: tf.Tensor;
  starts: Int32Array;
  columns: Int32Array;
  weights: Float32Array;
  /** Of the middle axis, before and after. */
  lengths: number[];
  inner: number;
  tiles: number[];
};

const program = defineProgram<Plan, Args>(({ reduction, tail }, { task, args }) => {
  const [outer, columnPart, rowPart] = task.unravel(...args.tiles);
  const rows = part(rowPart, TASK_ROWS, args.lengths[1]);
  const columns = part(columnPart, TASK_COLUMNS, args.inner);
  const rowBytes = args.inner.mul(FLOAT_BYTES);
  const [x, y] = [args.x, args.y].map((address, i) =>
    address.step(outer.mul(args.lengths[i]), rowBytes).step(columns.first, FLOAT_BYTES),
  );

  loop(rows.length, (index) => {
    const row = rows.first.add(index);
    const [first, end] = [0, FLOAT_BYTES].map((offset) =>
      Int.load(args.starts.step(row, FLOAT_BYTES), offset),
    );
    const count = end.sub(first);
    const group = (column: Int, floats: number): void => {
      const vectors = vectorsOf(floats);
      const totals = vectors.map(() => Vec.of(0));
      if (reduction === 'max') when(count, () => totals.forEach((total) => total.set(-Infinity)));
      loop(count, (i) => {
        const entry = first.add(i).mul(FLOAT_BYTES);
        const source = x.step(column, FLOAT_BYTES).step(Int.load(args.columns.add(entry)), rowBytes);
        const weight = Vec.loadSplat(args.weights.add(entry));
        totals.forEach((total, v) => {
          const value = Vec.load(source, vectors[v].offset);
          total.set(reduction === 'max' ? total.max(value) : value.mulAdd(weight, total));
        });
      });
      const target = y.step(row, rowBytes).step(column, FLOAT_BYTES);
      totals.forEach((total, v) => total.store(target, vectors[v].offset, vectors[v].lanes));
    };
    const whole = columns.length.and(-GROUP_FLOATS);
    loop(whole, (column) => group(column, GROUP_FLOATS), GROUP_FLOATS);
    if (tail) when(whole.below(columns.length), () => group(whole, tail));
  });
});

export function mixRows({ x, matrix, reduction }: MixArgs): tf.Tensor {
  const [outer, length, inner] = x.shape;
  const { starts, columns, weights } = matrix;
  const rows = starts.length - 1;
  if (inner < LANES && outer >= LANES) {
    // Too little to fill a vector: bring the outer axis inside.
    const turned = tf.transpose(tf.reshape(x, [outer, -1]));
    const mixed = mixRows({ x: tf.reshape(turned, [1, length, -1]), matrix, reduction });
    return tf.reshape(tf.transpose(tf.reshape(mixed, [-1, outer])), [outer, rows, inner]);
  }
  const y = emptyTensor([outer, rows, inner]);
  const tiles = [Math.ceil(inner / TASK_COLUMNS), Math.ceil(rows / TASK_ROWS)];
  const args = { x, y, starts, columns, weights, lengths: [length, rows], inner, tiles };
  program({ reduction, tail: inner % GROUP_FLOATS }, outer * tiles[0] * tiles[1], args);
  return y;
}
