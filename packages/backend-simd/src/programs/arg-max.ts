import type * as tf from '@tensorflow/tfjs-core';
import { FLOAT_BYTES, type Int, Vec, loop, range, vectorLanes } from '@tomokit/wasm-emit';
import { activeBackend } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { part } from './split.js';

type Best = { value: Vec; index: Vec };

/** An equal value does not replace the best, so the first wins. */
function consider(best: Best, value: Vec, index: Vec): void {
  const isLarger = value.above(best.value);
  best.value.set(isLarger.choose(value, best.value));
  best.index.set(isLarger.choose(index, best.index));
}

const TASK_ROWS = 1024;
/** Longer rows are first shortened to one vector each, which spares most of the gathering. */
const MOST_GATHERED_VECTORS = 2;

const program = defineProgram<{ length: number }, { x: tf.Tensor; y: tf.Tensor; rows: number }>(
  ({ length }, { task, args, scratch }) => {
    const lanes = vectorLanes();
    const [rowBytes, vectorBytes] = [length * FLOAT_BYTES, lanes * FLOAT_BYTES];
    const rows = part(task, TASK_ROWS, args.rows);
    const isLong = length > MOST_GATHERED_VECTORS * lanes;
    const [values, indices] = range(2).map(() => scratch(lanes * vectorBytes));
    const across = (first: Int, stride: number): Vec => Vec.gather((lane) => first.add(lane * stride));

    const shorten = (row: Int, to: Int): void => {
      const best = { value: Vec.of(-Infinity).atLeast(Vec.load(row)), index: Vec.ofLanes(range(lanes)) };
      loop(
        length - lanes,
        (done) => {
          const first = done.add(lanes).min(length - lanes);
          consider(
            best,
            Vec.load(row.step(first, FLOAT_BYTES)),
            Vec.ofInt(first).add(Vec.ofLanes(range(lanes))),
          );
        },
        lanes,
      );
      best.value.store(values.add(to));
      best.index.store(indices.add(to));
    };
    loop(
      rows.length,
      (done) => {
        // The last vector of rows overlaps the one before, so as not to run past the end.
        const row = rows.first.add(done).min(args.rows.sub(lanes));
        const first = args.x.step(row, rowBytes);
        if (isLong) loop(lanes, (i) => shorten(first.step(i, rowBytes), i.mul(vectorBytes)));
        const [start, stride] = isLong ? [values, vectorBytes] : [first, rowBytes];
        const indexAt = (i: Int): Vec =>
          isLong ? across(indices.step(i, FLOAT_BYTES), stride) : Vec.ofInt(i);
        const best = { value: Vec.of(-Infinity), index: Vec.of(0) };
        loop(isLong ? lanes : length, (i) => {
          const [value, index] = [across(start.step(i, FLOAT_BYTES), stride), indexAt(i)];
          if (isLong) best.index.set(value.equals(best.value).choose(index.atMost(best.index), best.index));
          consider(best, value, index);
        });
        best.index.toInt().store(args.y.step(row, FLOAT_BYTES));
      },
      lanes,
    );
  },
);

/** The index of the first maximum along the last axis, ignoring NaN. `x` must have at least 16 rows. */
export function argMaxOfRows(x: tf.Tensor): tf.Tensor {
  const length = x.shape[x.rank - 1];
  const y = activeBackend().emptyTensor(x.shape.slice(0, -1), 'int32');
  program({ length }, Math.ceil(y.size / TASK_ROWS), { x, y, rows: y.size });
  return y;
}
