import type * as tf from '@tensorflow/tfjs-core';
import type { MixArgs } from '@tomokit/ops3d/kernels';
import {
  FLOAT_BYTES,
  Int,
  type IntLike,
  LANES,
  Vec,
  loop,
  range,
  roundUp,
  vectorLanes,
  vectorsOf,
  when,
  withLanes,
} from '@tomokit/wasm-emit';
import { activeTarget, emptyTensor } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { part } from './split.js';

/** As many sums as stay in registers. */
const groupFloats = (): number => Math.max(32, 4 * activeTarget().lanes);
const TASK_COLUMNS = 512;
const TASK_ROWS = 256;

type Reduction = MixArgs['reduction'];
type Matrix<Leaf> = Record<'starts' | 'columns' | 'weights', Leaf>;
type Args = Matrix<Int32Array | Float32Array> & {
  x: tf.Tensor;
  y: tf.Tensor;
};

/** Emits one row of the matrix, applied to some vectors of lines that lie `lineBytes` apart. */
function mixRow(
  matrix: Matrix<Int>,
  row: Int,
  reduction: Reduction,
  { from, lineBytes, vectors }: { from: Int; lineBytes: IntLike; vectors: number },
): Vec[] {
  const [first, end] = [0, FLOAT_BYTES].map((offset) =>
    Int.load(matrix.starts.step(row, FLOAT_BYTES), offset),
  );
  const count = end.sub(first);
  const totals = range(vectors).map(() => Vec.of(0));
  if (reduction === 'max') when(count, () => totals.forEach((total) => total.set(-Infinity)));
  loop(count, (i) => {
    const entry = first.add(i).mul(FLOAT_BYTES);
    const source = from.step(Int.load(matrix.columns.add(entry)), lineBytes);
    const weight = Vec.loadSplat(matrix.weights.add(entry));
    totals.forEach((total, v) => {
      const value = Vec.load(source, v * vectorLanes() * FLOAT_BYTES);
      total.set(reduction === 'max' ? total.max(value) : value.mulAdd(weight, total));
    });
  });
  return totals;
}

const wideProgram = defineProgram<
  { reduction: Reduction; tail: number },
  Args & { lengths: number[]; inner: number; tiles: number[] }
>(({ reduction, tail }, { task, args }) => {
  const [outer, columnPart, rowPart] = task.unravel(...args.tiles);
  const rows = part(rowPart, TASK_ROWS, args.lengths[1]);
  const columns = part(columnPart, TASK_COLUMNS, args.inner);
  const lineBytes = args.inner.mul(FLOAT_BYTES);
  const [x, y] = [args.x, args.y].map((address, i) =>
    address.step(outer.mul(args.lengths[i]), lineBytes).step(columns.first, FLOAT_BYTES),
  );

  loop(rows.length, (index) => {
    const row = rows.first.add(index);
    const group = (column: Int, floats: number): void => {
      const vectors = vectorsOf(floats);
      const lines = { from: x.step(column, FLOAT_BYTES), lineBytes, vectors: vectors.length };
      const target = y.step(row, lineBytes).step(column, FLOAT_BYTES);
      mixRow(args, row, reduction, lines).forEach((total, v) =>
        total.store(target, vectors[v].offset, vectors[v].lanes),
      );
    };
    const whole = columns.length.and(-groupFloats());
    loop(whole, (column) => group(column, groupFloats()), groupFloats());
    if (tail) when(whole.below(columns.length), () => withLanes(tail, () => group(whole, tail)));
  });
});

/** Lines that are transposed together, so that each gets a SIMD lane. */
const TURNED_LINES = 16;
const TURNED_BYTES = TURNED_LINES * FLOAT_BYTES;

// The last group of lines overlaps the one before it, and one task takes both.
const narrowProgram = defineProgram<
  { reduction: Reduction; inner: number; before: number; after: number },
  Args & { outer: number; taskLines: number }
>(({ reduction, inner, before, after }, { task, args, scratch }) => {
  const [inLine, outLine] = [before, after].map((length) => length * inner * FLOAT_BYTES);
  const turned = scratch(before * inner * TURNED_BYTES);
  const start = task.mul(args.taskLines);
  const left = args.outer.sub(start);
  const lanes = vectorLanes();
  const vectors = range(TURNED_LINES / lanes);
  loop(
    left.below(args.taskLines.mul(2)).choose(left, args.taskLines),
    (done) => {
      const first = start.add(done).min(args.outer.sub(TURNED_LINES));
      loop(before * inner, (i) => {
        const source = args.x.step(first, inLine).step(i, FLOAT_BYTES);
        for (const v of vectors) {
          Vec.gather((lane) => source.add((v * lanes + lane) * inLine)).store(
            turned.step(i, TURNED_BYTES),
            v * lanes * FLOAT_BYTES,
          );
        }
      });
      loop(after, (row) => {
        const target = args.y.step(first, outLine).step(row, inner * FLOAT_BYTES);
        for (const channel of range(inner)) {
          const from = turned.add(channel * TURNED_BYTES);
          const lines = { from, lineBytes: inner * TURNED_BYTES, vectors: vectors.length };
          mixRow(args, row, reduction, lines).forEach((total, v) =>
            total.store(target, v * lanes * outLine + channel * FLOAT_BYTES, lanes, outLine),
          );
        }
      });
    },
    TURNED_LINES,
  );
});

const TASK_FLOATS = 2 ** 15;

export function mixRows({ x, matrix, reduction }: MixArgs): tf.Tensor {
  const [outer, length, inner] = x.shape;
  const { starts, columns, weights } = matrix;
  const rows = starts.length - 1;
  const y = emptyTensor([outer, rows, inner]);
  const args = { x, y, starts, columns, weights };
  if (inner < LANES && outer >= TURNED_LINES) {
    const taskLines = roundUp(TASK_FLOATS / (Math.max(length, rows) * inner), TURNED_LINES);
    const tasks = Math.max(1, Math.floor(outer / taskLines));
    narrowProgram({ reduction, inner, before: length, after: rows }, tasks, { ...args, outer, taskLines });
  } else {
    const tiles = [Math.ceil(inner / TASK_COLUMNS), Math.ceil(rows / TASK_ROWS)];
    const tasks = outer * tiles[0] * tiles[1];
    wideProgram({ reduction, tail: inner % groupFloats() }, tasks, {
      ...args,
      lengths: [length, rows],
      inner,
      tiles,
    });
  }
  return y;
}
