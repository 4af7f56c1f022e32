import * as tf from '@tensorflow/tfjs-core';
import { type OwnFormula, type Reduction, type View, mergeAxes, wholeView } from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, Int, Vec, lanesFor, loop, range, vectorsOf, when, withLanes } from '@tomokit/wasm-emit';
import { activeTarget, emptyTensor } from '../run/backend.js';
import { type Emission, defineProgram, identify } from '../run/program.js';
import { part } from './split.js';

type VecFormula = OwnFormula<Vec>;

const reductions = {
  sum: { initial: 0, combine: (a: Vec, b: Vec): Vec => a.add(b) },
  max: { initial: -Infinity, combine: (a: Vec, b: Vec): Vec => a.max(b) },
  min: { initial: Infinity, combine: (a: Vec, b: Vec): Vec => a.min(b) },
};

/** Sizes are arguments, so that one program serves all shapes with the same pattern. */
interface Plan {
  readonly formula: { readonly run: VecFormula };
  /** How each input runs along the last axis. Outputs are dense there. */
  readonly reads: readonly ('dense' | 'repeated' | 'strided')[];
  readonly lanes: number;
  /** Columns left over after the whole vectors. */
  readonly tail: number;
  /** The number of columns, if they are so few that a loop over them would cost more than their arithmetic. */
  readonly unrolled?: number;
  /** For each input, whether it is broadcast along the rows. */
  readonly stay: readonly boolean[];
  readonly reduction?: Reduction;
}

type Args = {
  /** The inputs, then the outputs; their offsets and strides are in bytes. */
  tensors: tf.Tensor[];
  offsets: number[];
  strides: number[][];
  shape: number[];
  /** The rows and columns of a task, and the number of tasks along each. */
  tile: number[];
  tiles: number[];
};

/** `vector` is the vector's index in its row, given only when the row is unrolled. */
type Body = (offset: Int, lanes: number, vector?: number) => void;

const MOST_TASK_COLUMNS = 4096;

const program = defineProgram<Plan, Args>((plan, emission) =>
  withLanes(plan.lanes, () => emit(plan, emission)),
);

function emit(plan: Plan, { task, args, scratch }: Emission<Args>): void {
  const { formula, reads, lanes: width, tail, unrolled, stay, reduction } = plan;
  const [rowAxis, columnAxis] = [args.shape.length - 2, args.shape.length - 1];
  const index = task.unravel(...args.shape.slice(0, rowAxis), ...args.tiles).slice(1);
  const [rows, columns] = [rowAxis, columnAxis].map((axis, i) =>
    part(index[axis], args.tile[i], args.shape[axis]),
  );
  const pointers = args.tensors.map((tensor, i) => {
    // A reduction writes one row for each task.
    const row = reduction && i >= reads.length ? index[rowAxis] : rows.first;
    const place = [...index.slice(0, rowAxis), row, columns.first];
    return place.reduce(
      (address, at, axis) => address.step(at, args.strides[i][axis]),
      tensor.add(args.offsets[i]),
    );
  });
  const outputs = pointers.slice(reads.length);

  const wholeBytes = columns.length.and(-width).mul(FLOAT_BYTES);
  const eachVector = (body: Body): void => {
    if (unrolled)
      return vectorsOf(unrolled).forEach(({ offset, lanes }, i) => body(Int.of(offset), lanes, i));
    loop(wholeBytes, (offset) => body(offset, width), width * FLOAT_BYTES);
    if (tail) when(columns.length.and(width - 1), () => body(wholeBytes, tail));
  };
  const evaluate = (offset: Int, lanes: number): Vec[] =>
    formula.run(
      ...reads.map((read, i) => {
        if (read === 'dense') return Vec.load(pointers[i].add(offset));
        if (read === 'repeated') return Vec.loadSplat(pointers[i]);
        const stride = args.strides[i][columnAxis];
        const next = pointers[i].step(offset.div(FLOAT_BYTES).sub(1), stride);
        return Vec.gather(() => (next.set(next.add(stride)), next), 0, lanes);
      }),
    );
  const eachRow = (moving: Int[], body: Body): void =>
    loop(rows.length, () => {
      eachVector(body);
      moving.forEach((pointer, i) => stay[i] || pointer.set(pointer.add(args.strides[i][rowAxis])));
    });

  if (!reduction) {
    return eachRow(pointers, (offset, lanes) =>
      evaluate(offset, lanes).forEach((value, i) => value.store(outputs[i].add(offset), 0, lanes)),
    );
  }
  const { initial, combine } = reductions[reduction];
  const totals = outputs.map(
    (): { read(...at: Parameters<Body>): Vec; write(value: Vec, ...at: Parameters<Body>): void } => {
      if (unrolled) {
        const kept = vectorsOf(unrolled).map(() => Vec.of(initial));
        return { read: (_, __, i) => kept[i!], write: (value, _, __, i) => kept[i!].set(value) };
      }
      const row = scratch(MOST_TASK_COLUMNS * FLOAT_BYTES);
      eachVector((offset) => Vec.of(initial).store(row.add(offset)));
      return {
        read: (offset) => Vec.load(row.add(offset)),
        write: (value, offset) => value.store(row.add(offset)),
      };
    },
  );
  eachRow(pointers.slice(0, reads.length), (...at) =>
    evaluate(at[0], at[1]).forEach((value, i) =>
      totals[i].write(combine(totals[i].read(...at), value), ...at),
    ),
  );
  eachVector((...at) =>
    totals.forEach((total, i) => total.read(...at).store(outputs[i].add(at[0]), 0, at[1])),
  );
}

const TASK_FLOATS = 2 ** 15;
const MOST_UNROLLED_VECTORS = 4;
/** Strided reads touch a cache line per column. With few columns, those stay cached for the next rows. */
const STRIDED_TASK_COLUMNS = 128;
/** Short runs keep float32 sums accurate. */
const REDUCED_ROWS = 512;

function run(
  formula: VecFormula,
  shape: number[],
  inputs: View[],
  outputs: View[],
  reduction?: Reduction,
): void {
  const views = [...inputs, ...outputs];
  const reads = inputs.map(({ strides }) => (['repeated', 'dense'] as const)[strides.at(-1)!] ?? 'strided');
  const [rows, columns] = shape.slice(-2);
  const strided = inputs.some(({ strides }) => strides.at(-1)! > 1);
  const taskColumns = Math.min(columns, strided ? STRIDED_TASK_COLUMNS : MOST_TASK_COLUMNS);
  const tile = [reduction ? REDUCED_ROWS : Math.ceil(TASK_FLOATS / taskColumns), taskColumns];
  const tiles = [Math.ceil(rows / tile[0]), Math.ceil(columns / tile[1])];
  const stay = inputs.map(({ strides }) => strides.at(-2) === 0);
  const lanes = lanesFor(columns, activeTarget().lanes);
  const unrolled = columns <= MOST_UNROLLED_VECTORS * lanes && rows > REDUCED_ROWS ? columns : undefined;
  program(
    { formula: identify(formula), reads, lanes, tail: columns % lanes, unrolled, stay, reduction },
    tf.util.sizeFromShape([...shape.slice(0, -2), ...tiles]),
    {
      tensors: views.map(({ tensor }) => tensor),
      offsets: views.map(({ offset }) => offset * FLOAT_BYTES),
      strides: views.map(({ strides }) => strides.map((stride) => stride * FLOAT_BYTES)),
      shape,
      tile,
      tiles,
    },
  );
}

export function mapViews(
  formula: VecFormula,
  shape: readonly number[],
  inputs: View[],
  outputs: View[],
): void {
  if (shape.includes(0)) return;
  const merged = mergeAxes(shape, [...inputs, ...outputs]);
  run(formula, merged.shape, merged.views.slice(0, inputs.length), merged.views.slice(inputs.length));
}

export function reduceRuns(
  formula: VecFormula,
  shape: number[],
  inputs: View[],
  { reduction, results }: { reduction: Reduction; results: number },
): tf.Tensor[] {
  const partialRows = Math.ceil(shape.at(-2)! / REDUCED_ROWS);
  const partials = range(results).map(() => emptyTensor(shape.with(-2, partialRows)));
  const [outer, rows, columns] = shape;
  if (shape.length === 3 && columns === 1 && partialRows === 1 && outer > 1) {
    // Many short sums: each takes a lane.
    const turned = (view: View): View => ({ ...view, strides: [0, view.strides[1], view.strides[0]] });
    run(formula, [1, rows, outer], inputs.map(turned), partials.map(wholeView).map(turned), reduction);
  } else run(formula, shape, inputs, partials.map(wholeView), reduction);
  return partials;
}
