import * as tf from '@tensorflow/tfjs-core';
import { FLOAT_BYTES, Vec, call, loop, roundUp, vectorsOf } from '@tomokit/wasm-emit';
import { activeTarget, emptyTensor } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { ROW_UNIT, clear, multiply, panelFor } from './multiply.js';
import { type Window, packRows, packedStride, widthOf } from './window.js';
import { type Parts, evenParts, inChannelGroups, part } from './split.js';

interface Plan {
  readonly input: Window;
  readonly outputs: number;
  readonly reluInput: boolean;
  readonly columns: Parts;
}

type Args = { x: tf.Tensor; dy: tf.Tensor; partials: tf.Tensor; rows: number; rowsPerShare: number };

const ROWS_AT_ONCE = 64;

const program = defineProgram<Plan, Args>((plan, { task, args, scratch }) => {
  const { input, outputs } = plan;
  const [share, columnPart] = task.unravel(plan.columns.count);
  const rows = part(share, args.rowsPerShare, args.rows);
  const columns = part(columnPart, plan.columns.size, outputs);
  const [width, panel] = [widthOf(input), panelFor(activeTarget(), outputs)];
  const [inRow, outRow, sumRow] = [
    input.lattice ? packedStride(width) : width * FLOAT_BYTES,
    outputs * FLOAT_BYTES,
    plan.columns.size * FLOAT_BYTES,
  ];
  const inputs = input.lattice && scratch(ROWS_AT_ONCE * inRow);
  const sumBytes = roundUp(width, ROW_UNIT) * sumRow;
  const sums = scratch(sumBytes);

  clear(sums, sumBytes);
  loop(
    rows.length,
    (done) => {
      const block = { first: rows.first.add(done), length: rows.length.sub(done).min(ROWS_AT_ONCE) };
      if (inputs) packRows(input, { from: args.x, rows: block, to: inputs });
      const gradients = args.dy.step(block.first, outRow).step(columns.first, FLOAT_BYTES);
      multiply({
        panel,
        rows: width,
        columns: columns.length,
        depth: block.length,
        a: { address: inputs ?? args.x.step(block.first, inRow), rowStride: FLOAT_BYTES, depthStride: inRow },
        b: { address: gradients, panelStride: panel.bytes, depthStride: outRow },
        c: { address: sums, rowStride: sumRow },
        relu: plan.reluInput,
        accumulate: true,
      });
    },
    ROWS_AT_ONCE,
  );

  const partial = args.partials.step(share, width * outRow).step(columns.first, FLOAT_BYTES);
  call({ sums, partial, columns: columns.length }, (given) =>
    loop(width, (row) =>
      inChannelGroups(given.columns, outputs, (group, floats) => {
        const [from, to] = [
          given.sums.step(row, sumRow).add(group),
          given.partial.step(row, outRow).add(group),
        ];
        for (const { offset, lanes } of vectorsOf(floats)) Vec.load(from, offset).store(to, offset, lanes);
      }),
    ),
  );
});

const MOST_TASK_COLUMNS = 128;
const WANTED_TASKS = 64;
const FEWEST_SHARE_ROWS = 1024;

/** (a window of `x`)ᵀ · dy, as [window width, channels of dy]. */
export function windowGradient(x: tf.Tensor, dy: tf.Tensor, input: Window, reluInput = false): tf.Tensor {
  const outputs = dy.shape[dy.rank - 1];
  const rows = dy.size / outputs;
  const columns = evenParts(outputs, MOST_TASK_COLUMNS, panelFor(activeTarget(), outputs).partUnit);
  const shares = evenParts(
    rows,
    Math.max(FEWEST_SHARE_ROWS, (rows * columns.count) / WANTED_TASKS),
    ROWS_AT_ONCE,
  );
  const partials = emptyTensor([shares.count, widthOf(input), outputs]);
  const args = { x, dy, partials, rows, rowsPerShare: shares.size };
  program({ input, outputs, reluInput, columns }, shares.count * columns.count, args);
  return shares.count > 1 ? tf.sum(partials, 0) : tf.reshape(partials, partials.shape.slice(1));
}
