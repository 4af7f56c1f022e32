import type * as tf from '@tensorflow/tfjs-core';
import { FLOAT_BYTES, Int, Vec, call, loop, roundUp, vectorsOf, withLanes } from '@tomokit/wasm-emit';
import { activeBackend, activeTarget } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { Block } from '../run/store.js';
import { type WeightLayout, finished, loadWeights, multiply, panelFor, rowStrideOf } from './multiply.js';
import { type Window, locateRow, packRows, packedStride, widthOf } from './window.js';
import { type Parts, evenParts, inChannelGroups, part } from './split.js';

/** One weight matrix for each tap of a window. `starts` are their offsets in the tensor, in floats. */
interface TapWeights extends WeightLayout {
  readonly starts: readonly number[];
}

const panelStrideOf = ({ starts, depth, columns }: TapWeights): number =>
  starts.length * depth * panelFor(activeTarget(), columns).bytes;

const packProgram = defineProgram<TapWeights, { weight: tf.Tensor; starts: Int32Array; packed: Block }>(
  (layout, { task, args }) => {
    const panel = panelFor(activeTarget(), layout.columns);
    loop(layout.starts.length * layout.depth, (index) => {
      const [tap, row] = index.unravel(layout.depth);
      const start = Int.load(args.starts.step(tap, FLOAT_BYTES)).step(row, layout.depthStride);
      const target = args.packed.step(task, panelStrideOf(layout)).step(index, panel.bytes);
      withLanes(panel.lanes, () => {
        for (const { offset } of vectorsOf(panel.columns)) {
          const column = task.mul(panel.columns).add(offset / FLOAT_BYTES);
          loadWeights(layout, args.weight.step(start, FLOAT_BYTES), column).store(target, offset);
        }
      });
    });
  },
);

function packWeights(weight: tf.Tensor, layout: TapWeights): Block {
  const panels = Math.ceil(layout.columns / panelFor(activeTarget(), layout.columns).columns);
  const packed = new Block((panels * panelStrideOf(layout)) / FLOAT_BYTES);
  packProgram(layout, panels, { weight, starts: Int32Array.from(layout.starts), packed });
  return packed;
}

interface Plan {
  readonly input: Window;
  /** Its taps must lie inside the volume. If it has several, one task computes all their columns. */
  readonly output: Window;
  readonly reluInput: boolean;
  readonly blockRows: number;
  readonly inPlace: boolean;
  readonly columns: Parts;
}

/** `residual` and `mask` have the output's layout. */
type Operands = {
  x: tf.Tensor;
  y: tf.Tensor;
  rows: number;
  bias?: tf.Tensor;
  residual?: tf.Tensor;
  mask?: tf.Tensor;
};

const program = defineProgram<Plan, Operands & { packed: Block }>((plan, { task, args, scratch }) => {
  const { input, output, blockRows, inPlace } = plan;
  const [block, columnPart] = task.unravel(plan.columns.count);
  // When rows are read in place, the last block overlaps the one before and writes some values twice.
  const rows = inPlace
    ? { first: block.mul(blockRows).min(args.rows.sub(blockRows)), length: Int.of(blockRows) }
    : part(block, blockRows, args.rows);
  const columns = part(columnPart, plan.columns.size, widthOf(output));
  const [depth, panel] = [widthOf(input), panelFor(activeTarget(), widthOf(output))];
  const [inRow, outRow] = [
    inPlace ? depth * FLOAT_BYTES : packedStride(depth),
    rowStrideOf(plan.columns.size),
  ];
  const [inputs, products] = [
    inPlace ? args.x.step(rows.first, inRow) : scratch(blockRows * inRow),
    scratch(blockRows * outRow),
  ];

  if (!inPlace) packRows(input, { from: args.x, rows, to: inputs, relu: plan.reluInput });
  const panelStride = depth * panel.bytes;
  multiply({
    panel,
    fetchesFor: panelStride * (plan.columns.size / panel.columns) > 2 ** 18 ? blockRows : undefined,
    rows: inPlace ? blockRows : rows.length,
    relu: inPlace && plan.reluInput,
    columns: columns.length,
    depth,
    a: { address: inputs, rowStride: inRow, depthStride: FLOAT_BYTES },
    b: {
      address: args.packed.step(columns.first.div(panel.columns), panelStride),
      panelStride,
      depthStride: panel.bytes,
    },
    c: { address: products, rowStride: outRow },
  });

  const [y, bias, residual, mask] = [args.y, args.bias, args.residual, args.mask].map((address) =>
    address?.step(columns.first, FLOAT_BYTES),
  );
  call({ y: y!, bias, residual, mask, products, columns: columns.length, ...rows }, (given) =>
    loop(given.length, (row) =>
      locateRow(output, given.first.add(row)).taps.forEach((locate, tap, { length: taps }) => {
        const [voxel, from] = [
          locate().offset,
          given.products.step(row, outRow).add(tap * output.channels * FLOAT_BYTES),
        ];
        inChannelGroups(taps > 1 ? output.channels : given.columns, output.channels, (column, floats) => {
          const cell = voxel.add(column);
          const vectors = vectorsOf(floats);
          const sums = vectors.map(({ offset }) => Vec.load(from.add(column), offset));
          finished(sums, given, column, cell).forEach((value, j) =>
            value.store(given.y.add(cell), vectors[j].offset, vectors[j].lanes),
          );
        });
      }),
    ),
  );
});

const STREAMED_ROWS = 240;

// Multiplies straight from the input to the output, so that memory latency overlaps the arithmetic.
const streamingProgram = defineProgram<
  { depth: number; columns: number; reluInput: boolean },
  Operands & { packed: Block }
>(({ depth, columns, reluInput }, { task, args }) => {
  // The last task overlaps the one before. Both write the same values to the rows that they share.
  const first = task.mul(STREAMED_ROWS).min(args.rows.sub(STREAMED_ROWS));
  const [inRow, outRow] = [depth * FLOAT_BYTES, columns * FLOAT_BYTES];
  const panel = panelFor(activeTarget(), columns);
  multiply({
    panel,
    rows: STREAMED_ROWS,
    columns,
    depth,
    a: { address: args.x.step(first, inRow), rowStride: inRow, depthStride: FLOAT_BYTES },
    b: { address: args.packed, panelStride: depth * panel.bytes, depthStride: panel.bytes },
    c: { address: args.y.step(first, outRow), rowStride: outRow },
    relu: reluInput,
    finish: {
      bias: args.bias,
      residual: args.residual?.step(first, outRow),
      mask: args.mask?.step(first, outRow),
    },
    streams: true,
  });
});

const MOST_TASK_COLUMNS = 256;
/** A multiple of the rows in every target's register block. */
const WHOLE_BLOCKS = 12;
const FEWEST_BLOCK_ROWS = 60;
/** Narrow rows are taken as many at a time as fit the first-level cache. */
const CACHED_BYTES = 2 ** 15;

/** Fills the rows of `y` with (a window of `x`) · weight: matrix products, and convolutions of any geometry. */
export function windowProduct(
  { input, output, reluInput = false }: { input: Window; output: Window; reluInput?: boolean },
  { weight, layout }: { weight: tf.Tensor; layout: TapWeights },
  operands: Operands,
): void {
  const [width, panel] = [widthOf(output), panelFor(activeTarget(), widthOf(output))];
  const columns = evenParts(width, width > output.channels ? width : MOST_TASK_COLUMNS, panel.partUnit);
  const rowBytes = packedStride(widthOf(input)) + columns.size * FLOAT_BYTES;
  const blockRows = roundUp(Math.max(FEWEST_BLOCK_ROWS, CACHED_BYTES / rowBytes), WHOLE_BLOCKS);
  const tasks = Math.ceil(operands.rows / blockRows) * columns.count;
  // Rows a multiple of 1 KiB apart would evict each other.
  const inPlace = !input.lattice && operands.rows >= blockRows && input.channels % 256 > 0;
  const sides = { depth: input.channels, columns: output.channels };
  const streams =
    !input.lattice &&
    !output.lattice &&
    operands.rows >= STREAMED_ROWS &&
    sides.columns % panel.columns === 0 &&
    sides.depth * sides.columns * FLOAT_BYTES <= CACHED_BYTES / 2;
  activeBackend().withDerived(
    weight,
    JSON.stringify(layout),
    () => packWeights(weight, layout),
    (packed) =>
      streams
        ? streamingProgram({ ...sides, reluInput }, Math.ceil(operands.rows / STREAMED_ROWS), {
            ...operands,
            packed,
          })
        : program({ input, output, reluInput, blockRows, inPlace, columns }, tasks, { ...operands, packed }),
  );
}
