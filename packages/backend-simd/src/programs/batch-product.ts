import type * as tf from '@tensorflow/tfjs-core';
import { FLOAT_BYTES } from '@tomokit/wasm-emit';
import { activeTarget, emptyTensor } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { ROW_UNIT, multiply, panelFor } from './multiply.js';
import { part } from './split.js';

type Plan = Record<'rows' | 'depth' | 'columns', number>;

const TASK_ROWS = 48;

const program = defineProgram<Plan, Record<'a' | 'b' | 'c', tf.Tensor>>((plan, { task, args }) => {
  const { depth, columns } = plan;
  const [matrix, block] = task.unravel(Math.ceil(plan.rows / TASK_ROWS));
  const { first, length: rows } = part(block, TASK_ROWS, plan.rows);
  const [row, inRow, outRow] = [first.step(matrix, plan.rows), depth * FLOAT_BYTES, columns * FLOAT_BYTES];
  const panel = panelFor(activeTarget(), columns);
  multiply({
    ...{ panel, rows, columns, depth },
    a: { address: args.a.step(row, inRow), rowStride: inRow, depthStride: FLOAT_BYTES },
    b: { address: args.b.step(matrix, depth * outRow), panelStride: panel.bytes, depthStride: outRow },
    c: { address: args.c.step(row, outRow), rowStride: outRow },
  });
});

/** A larger right-hand matrix does not fit the cache, and is worth packing first. */
const MOST_RIGHT_FLOATS = 2 ** 15;

/** A batched product of small matrices in one launch. Undefined if the shapes don't suit the kernel. */
export function batchProduct(a: tf.Tensor, b: tf.Tensor): tf.Tensor | undefined {
  const [[rows, depth], columns] = [a.shape.slice(-2), b.shape.at(-1)!];
  const count = a.size / (rows * depth);
  const isWhole = rows % ROW_UNIT === 0 && columns % panelFor(activeTarget(), columns).columns === 0;
  if (
    !isWhole ||
    depth * columns > MOST_RIGHT_FLOATS ||
    a.shape.slice(0, -2).join() !== b.shape.slice(0, -2).join()
  )
    return undefined;
  const c = emptyTensor(a.shape.with(-1, columns));
  program({ rows, depth, columns }, count * Math.ceil(rows / TASK_ROWS), { a, b, c });
  return c;
}
