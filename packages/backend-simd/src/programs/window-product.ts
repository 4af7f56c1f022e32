import type * as tf from '@tensorflow/tfjs-core';
import { FLOAT_BYTES, Int, Vec, call, loop, vectorsOf } from '@tomokit/wasm-emit';
import { activeBackend } from '../run/backend.js';
import { roundUp } from '../run/heap.js';
import { defineProgram } from '../run/program.js';
import type { Block } from '../run/store.js';
import {
  BLOCK_ROWS,
  PANEL_BYTES,
  PANEL_COLUMNS,
  type WeightLayout,
  loadWeights,
  multiply,
} from './multiply.js';
import { type Window, locateRow, packRows, packedStride, widthOf } from './window.js';
import { GROUP_CHANNELS, type Parts, evenParts, inChannelGroups, part } from './split.js';

/** One matrix for each tap of a window, each starting so many floats into the tensor. */
export interface TapWeights extends WeightLayout {
  readonly starts: readonly number[];
}

const panelStrideOf = ({ starts, depth }: TapWeights): number => starts.length * depth * PANEL_BYTES;

const packProgram = defineProgram<TapWeights, { weight: tf.Tensor; starts: Int32Array; packed: Block }>(
  (layout, { task, args }) =>
    loop(layout.starts.length * layout.depth, (index) => {
      const [tap, row] = index.unravel(layout.depth);
      const start = Int.load(args.starts.step(tap, FLOAT_BYTES)).step(row, layout.depthStride);
      const target = args.packed.step(task, panelStrideOf(layout)).step(index, PANEL_BYTES);
      for (const { offset } of vectorsOf(PANEL_COLUMNS)) {
        const column = task.mul(PANEL_COLUMNS).add(offset / FLOAT_BYTES);
        loadWeights(layout, args.weight.step(start, FLOAT_BYTES), column).store(target, offset);
      }
    }),
);

function packWeights(weight: tf.Tensor, layout: TapWeights): Block {
  const panels = Math.ceil(layout.columns / PANEL_COLUMNS);
  const packed = { length: (panels * panelStrideOf(layout)) / FLOAT_BYTES };
  packProgram(layout, panels, { weight, starts: Int32Array.from(layout.starts), packed });
  return packed;
}

interface Plan {
  readonly input: Window;
  /** With one tap, which lies inside. */
  readonly output: Window;
  readonly reluInput: boolean;
  readonly blockRows: number;
  readonly columns: Parts;
}

/** `residual` and `mask` lie as the output does. */
type Operands = {
  x: tf.Tensor;
  y: tf.Tensor;
  rows: number;
  bias?: tf.Tensor;
  residual?: tf.Tensor;
  mask?: tf.Tensor;
};

const program = defineProgram<Plan, Operands & { packed: Block }>((plan, { task, args, scratch }) => {
  const { input, output, blockRows } = plan;
  const [block, columnPart] = task.unravel(plan.columns.count);
  const rows = part(block, blockRows, args.rows);
  const columns = part(columnPart, plan.columns.size, output.channels);
  const depth = widthOf(input);
  const [inRow, outRow] = [packedStride(depth), plan.columns.size * FLOAT_BYTES];
  const [inputs, products] = [scratch(blockRows * inRow), scratch(blockRows * outRow)];

  packRows(input, { from: args.x, rows, to: inputs, relu: plan.reluInput });
  const panelStride = depth * PANEL_BYTES;
  multiply({
    rows: rows.length,
    columns: columns.length,
    depth,
    a: { address: inputs, rowStride: inRow, depthStride: FLOAT_BYTES },
    b: {
      address: args.packed.step(columns.first.div(PANEL_COLUMNS), panelStride),
      panelStride,
      depthStride: PANEL_BYTES,
    },
    c: { address: products, rowStride: outRow },
  });

  const [y, bias, residual, mask] = [args.y, args.bias, args.residual, args.mask].map(
    (address) => address?.step(columns.first, FLOAT_BYTES) ?? 0,
  );
  call({ y, bias, residual, mask, products, columns: columns.length, ...rows }, (given) =>
    loop(given.length, (row) => {
      const [{ offset: voxel }] = locateRow(output, given.first.add(row));
      inChannelGroups(given.columns, output.channels, (group, floats) => {
        const place = voxel.add(group);
        for (const { offset, lanes } of vectorsOf(floats)) {
          let value = Vec.load(given.products.step(row, outRow).add(group), offset);
          if (args.bias) value = value.add(Vec.load(given.bias.add(group), offset));
          if (args.residual) value = value.add(Vec.load(given.residual.add(place), offset));
          if (args.mask) value = value.and(Vec.load(given.mask.add(place), offset).above(0));
          value.store(given.y.add(place), offset, lanes);
        }
      });
    }),
  );
});

const MOST_TASK_COLUMNS = 256;
const FEWEST_BLOCK_ROWS = 64;
/** Narrow rows are taken as many at a time as fit the first-level cache. */
const CACHED_BYTES = 2 ** 15;

/** Fills the rows of `y` with (a window of `x`) · weight: matrix products, and convolutions of any geometry. */
export function windowProduct(
  { input, output, reluInput = false }: { input: Window; output: Window; reluInput?: boolean },
  { weight, layout }: { weight: tf.Tensor; layout: TapWeights },
  operands: Operands,
): void {
  const columns = evenParts(output.channels, MOST_TASK_COLUMNS, GROUP_CHANNELS);
  const rowBytes = packedStride(widthOf(input)) + columns.size * FLOAT_BYTES;
  const blockRows = roundUp(Math.max(FEWEST_BLOCK_ROWS, CACHED_BYTES / rowBytes), BLOCK_ROWS);
  const tasks = Math.ceil(operands.rows / blockRows) * columns.count;
  activeBackend().withDerived(
    weight,
    JSON.stringify(layout),
    () => packWeights(weight, layout),
    (packed) => program({ input, output, reluInput, blockRows, columns }, tasks, { ...operands, packed }),
  );
}
