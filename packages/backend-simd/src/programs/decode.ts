// SCONet's decoder as one pass: a task takes a few positions through every block, within the first-level cache.
import type * as tf from '@tensorflow/tfjs-core';
import { type DecodeArgs, isEvenDecoder } from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, type Int, Vec, call, loop, range, vectorLanes, vectorsOf } from '@tomokit/wasm-emit';
import { activeTarget, emptyTensor } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { clear, multiply, panelFor } from './multiply.js';
import { inChannelGroups, part } from './split.js';
import { POSITION_BYTES, cornerFinder, describeGrid, interpolate, loadAxes } from './trilinear.js';

/** A multiple of the rows in every target's register block. */
const TASK_ROWS = 96;
const MOST_WIDTH = 64;

type Args = {
  geometry: Int32Array;
  positions: tf.Tensor;
  logits: tf.Tensor;
  count: number;
  /** For each block: its grid, and each of its two layers' weight and bias. */
  blocks: tf.Tensor[][];
  output: tf.Tensor[];
};

type Ending = { residual?: Int; reluOutput?: boolean };

const program = defineProgram<{ width: number; classes: number }, Args>(
  ({ width, classes }, { task, args, scratch }) => {
    const rows = part(task, TASK_ROWS, args.count);
    const rowStride = width * FLOAT_BYTES;
    const [features, active, hidden] = range(3).map(() => scratch(TASK_ROWS * rowStride));
    const activate = () =>
      loop(
        TASK_ROWS * rowStride,
        (at) => Vec.load(features.add(at)).atLeast(0).store(active.add(at)),
        vectorLanes() * FLOAT_BYTES,
      );

    function dense(
      from: Int,
      [weight, bias]: Int[],
      to: Int,
      columns: number,
      { residual, reluOutput }: Ending = {},
    ): void {
      const panel = panelFor(activeTarget(), columns);
      multiply({
        ...{ panel, rows: TASK_ROWS, columns, depth: width, reluOutput },
        a: { address: from, rowStride, depthStride: FLOAT_BYTES },
        b: { address: weight, panelStride: panel.bytes, depthStride: columns * FLOAT_BYTES },
        c: { address: to, rowStride },
        finish: { bias, residual },
      });
    }

    clear(features, TASK_ROWS * rowStride);
    // A loop, since unrolling the blocks would take five times as long to compile.
    loop(args.blocks.length, (block) => {
      const [grid, ...layers] = args.blocks.reduce((chosen, own, index) =>
        own.map((address, i) => block.equals(index).choose(address, chosen[i])),
      );
      const positions = args.positions.step(rows.first, POSITION_BYTES);
      call({ grid, geometry: args.geometry, positions, features, count: rows.length }, (given) => {
        const cornersOf = cornerFinder({ channels: width, outside: 'clamp' }, given.grid, given.geometry);
        loop(given.count, (i) => {
          const row = given.features.step(i, rowStride);
          interpolate(width, cornersOf(loadAxes(given.positions.step(i, POSITION_BYTES))), row, row);
        });
      });
      activate();
      dense(active, layers.slice(0, 2), hidden, width, { reluOutput: true });
      dense(hidden, layers.slice(2), features, width, { residual: features });
    });

    activate();
    dense(active, args.output, hidden, classes);
    loop(rows.length, (i) => {
      const [from, to] = [
        hidden.step(i, rowStride),
        args.logits.step(rows.first.add(i), classes * FLOAT_BYTES),
      ];
      inChannelGroups(classes, classes, (group, floats) => {
        for (const { offset, lanes } of vectorsOf(floats))
          Vec.load(from.add(group), offset).store(to.add(group), offset, lanes);
      });
    });
  },
);

/** Undefined if the shapes don't suit the kernel. */
export function decodeFused(args: DecodeArgs): tf.Tensor | undefined {
  const { grids, positions, layers } = args;
  const [{ shape }, [count], classes] = [grids[0], positions.shape, layers.output.bias.size];
  const width = shape[3]!;
  const suits =
    isEvenDecoder(args) &&
    count > 0 &&
    width <= MOST_WIDTH &&
    classes <= width &&
    [width, classes].every((columns) => width % panelFor(activeTarget(), columns).columns === 0);
  if (!suits) return undefined;
  const logits = emptyTensor([count, classes]);
  program({ width, classes }, Math.ceil(count / TASK_ROWS), {
    ...{ geometry: describeGrid(shape), positions, logits, count },
    blocks: layers.blocks.map((pair, i) => [grids[i], ...pair.flatMap(({ weight, bias }) => [weight, bias])]),
    output: [layers.output.weight, layers.output.bias],
  });
  return logits;
}
