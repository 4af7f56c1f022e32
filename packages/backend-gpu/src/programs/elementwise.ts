import * as tf from '@tensorflow/tfjs-core';
import {
  type OwnFormula,
  type Reduction,
  type View,
  identity,
  mergeAxes,
  wholeView,
} from '@tomokit/ops3d/kernels';
import { emptyTensor } from '../run/backend.js';
import { identityOf } from '../run/identity.js';
import { ITEM_THREADS, defineProgram, groupsFor, range, unrolled, vectorsIn } from '../run/program.js';
import { type Expression, evaluate, isNan, leaf, valueTypes } from './expression.js';
import { type Access, bindViews, indexOfView, outerIndices, readView } from './view-access.js';

interface Plan {
  readonly formula: OwnFormula<Expression>;
  readonly identity: number;
  readonly rank: number;
  readonly inputs: number;
  /** The inputs', then the outputs'. */
  readonly accesses: readonly Access[];
}

const resultsOf = ({ formula, rank, inputs, accesses }: Plan): Expression[] =>
  formula(...accesses.slice(0, inputs).map((access, i) => leaf(readView(access, i, rank))));

const store = ({ rank, inputs, accesses }: Plan, value: string, result: number): string =>
  `write_${accesses[inputs + result].buffer}(${indexOfView(inputs + result, rank)}, count, ${value});`;

const map = defineProgram<Plan>('map', (plan) => {
  const last = plan.rank - 1;
  return {
    threads: ITEM_THREADS,
    declarations: valueTypes(4),
    body: `
      if (item >= args.items) { return; }
      var rest = item;
      let index${last} = 4 * digit(&rest, (args.length${last} + 3) >> 2);
      let count = args.length${last} - index${last};
      ${outerIndices(last)}
      ${evaluate(resultsOf(plan), (value, i) => store(plan, value, i))}`,
  };
});

/** A shader may have as few as eight buffers. */
const MOST_COPIES = 4;

export function mapViews(
  formula: OwnFormula<Expression>,
  fullShape: readonly number[],
  inputs: View[],
  outputs: View[],
): void {
  if (
    formula === identity &&
    new Set([...inputs, ...outputs].map(({ tensor }) => tensor)).size > 2 * MOST_COPIES
  ) {
    mapViews(formula, fullShape, inputs.slice(0, MOST_COPIES), outputs.slice(0, MOST_COPIES));
    return mapViews(formula, fullShape, inputs.slice(MOST_COPIES), outputs.slice(MOST_COPIES));
  }
  const { shape, views } = mergeAxes(fullShape, [...inputs, ...outputs]);
  const { accesses, reads, writes, ints, floats } = bindViews(
    shape,
    views.slice(0, inputs.length),
    views.slice(inputs.length),
  );
  ints.items = tf.util.sizeFromShape(shape.slice(0, -1)) * vectorsIn(shape.at(-1)!);
  map(
    { formula, identity: identityOf(formula), rank: shape.length, inputs: inputs.length, accesses },
    { groups: groupsFor(ints.items), reads, writes, ints, floats },
  );
}

const combinations = {
  sum: { initial: 0, code: 'a + b' },
  max: { initial: -Infinity, code: `select(max(a, b), a + b, ${isNan('a')} | ${isNan('b')})` },
  min: { initial: Infinity, code: `select(min(a, b), a + b, ${isNan('a')} | ${isNan('b')})` },
};
const REDUCING_THREADS = 256;

/** Each workgroup reduces a run of rows, `lanes` vectors wide, with its threads taking rows in turn. */
const reduce = defineProgram<Plan & { reduction: Reduction }>('reduce', (plan) => {
  const [row, column] = [plan.rank - 2, plan.rank - 1];
  const eachResult = (code: (i: number) => string) => unrolled(plan.accesses.length - plan.inputs, code);
  return {
    threads: REDUCING_THREADS,
    declarations: `
      ${valueTypes(4)}
      var<workgroup> partials: array<vec4f, ${REDUCING_THREADS}>;
      fn combine(a: vec4f, b: vec4f) -> vec4f { return ${combinations[plan.reduction].code}; }`,
    body: `
      var rest = group;
      var turn = thread;
      let index${column} = 4 * (digit(&rest, args.columnGroups) * args.lanes + digit(&turn, args.lanes));
      let count = args.length${column} - index${column};
      let run = digit(&rest, args.runs);
      ${outerIndices(row)}
      ${eachResult((i) => `var total${i} = vec4f(args.initial);`)}
      let end = select(0, min((run + 1) * args.runRows, args.length${row}), count > 0);
      for (var index${row} = run * args.runRows + turn; index${row} < end; index${row} += args.turns) {
        ${evaluate(resultsOf(plan), (value, i) => `total${i} = combine(total${i}, ${value});`)}
      }
      let index${row} = run;
      ${eachResult(
        (i) => `
          for (var half = ${REDUCING_THREADS / 2}; half >= args.lanes; half >>= 1) {
            if (thread >= half && thread < 2 * half) { partials[thread] = total${i}; }
            workgroupBarrier();
            if (thread < half) { total${i} = combine(total${i}, partials[thread + half]); }
          }
          workgroupBarrier();
          if (turn == 0 && count > 0) { ${store(plan, `total${i}`, i)} }`,
      )}`,
  };
});

/** Enough to fill a large card. */
export const WANTED_GROUPS = 1024;
/** Fewer are not worth a second pass. */
const FEWEST_ROWS_A_THREAD = 32;

export function reduceRuns(
  formula: OwnFormula<Expression>,
  shape: number[],
  inputs: View[],
  { reduction, results }: { reduction: Reduction; results: number },
): tf.Tensor[] {
  const [rows, columns] = shape.slice(-2);
  const lanes = Math.min(
    2 ** Math.ceil(Math.log2(vectorsIn(columns))),
    rows > FEWEST_ROWS_A_THREAD ? 8 : 256,
  );
  const turns = REDUCING_THREADS / lanes;
  const columnGroups = Math.ceil(vectorsIn(columns) / lanes);
  const groupsARun = tf.util.sizeFromShape(shape.slice(0, -2)) * columnGroups;
  const runRows = Math.max(Math.ceil((rows * groupsARun) / WANTED_GROUPS), turns * FEWEST_ROWS_A_THREAD);
  const runs = Math.ceil(rows / runRows) || 1;
  const partials = range(results).map(() => emptyTensor(shape.with(-2, runs)));
  const { accesses, reads, writes, ints, floats } = bindViews(shape, inputs, partials.map(wholeView));
  reduce(
    {
      formula,
      identity: identityOf(formula),
      rank: shape.length,
      inputs: inputs.length,
      accesses,
      reduction,
    },
    {
      groups: groupsARun * runs,
      reads,
      writes,
      ints: Object.assign(ints, { lanes, turns, columnGroups, runs, runRows }),
      floats: { initial: combinations[reduction].initial, ...floats },
    },
  );
  return partials;
}
