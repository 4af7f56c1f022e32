import * as tf from '@tensorflow/tfjs-core';
import { type Arithmetic, type Formula, countResults, evaluateFormula } from './formula.js';
import { accelerate } from './kernel.js';
import {
  type OwnFormula,
  type Reduction,
  type StridedEngine,
  identity,
  mapTensors,
  overrideStock,
  ownFormula,
  reduceRows,
} from './strided-engine.js';

/** By tfjs's kernel name: the formula, and the attributes that follow the tensors as its operands. */
export type StockFormulas<Value> = Record<string, [(...operands: Value[]) => Value, ...attributes: string[]]>;

function stockFormulas<Value>(math: Arithmetic<Value>): StockFormulas<Value> {
  const { constant, add, sub, mul, div, sqrt, exp } = math;
  const square = (x: Value): Value => mul(x, x);
  const negative = (x: Value): Value => mul(x, constant(-1));
  return {
    [tf.Add]: [add],
    [tf.Sub]: [sub],
    [tf.Multiply]: [mul],
    [tf.RealDiv]: [div],
    [tf.Sqrt]: [sqrt],
    [tf.Relu]: [math.relu],
    [tf.Abs]: [math.abs],
    [tf.Exp]: [exp],
    [tf.Log]: [math.log],
    [tf.Square]: [square],
    [tf.Neg]: [negative],
    [tf.AddN]: [(...terms) => terms.reduce((a, b) => add(a, b))],
    [tf.SquaredDifference]: [(a, b) => square(sub(a, b))],
    [tf.Rsqrt]: [(x) => div(constant(1), sqrt(x))],
    [tf.Sigmoid]: [(x) => div(constant(1), add(exp(negative(x)), constant(1)))],
    [tf.ClipByValue]: [(x, low, high) => math.min(math.max(x, low), high), 'clipValueMin', 'clipValueMax'],
  };
}

const rowsTogether = Array.from({ length: 61 }, (_, i) => 64 - i);

/** Reduces the middle axis. Rows too short to fill a SIMD vector are first joined into longer ones. */
function reduceMiddle<Value>(
  engine: StridedEngine<Value>,
  x: tf.Tensor,
  [outer, rows, inner]: number[],
  reduction: Reduction,
): tf.Tensor {
  const together = inner < 4 && rows > 1024 && rowsTogether.find((n) => rows % n === 0);
  const reduceAs = (input: tf.Tensor, view: number[]): tf.Tensor =>
    reduceRows(engine, identity, [tf.reshape(input, view)], { reduction, results: 1 })[0];
  return reduceAs(together ? reduceAs(x, [outer, -1, together * inner]) : x, [outer, -1, inner]);
}

function reduce<Value>(
  engine: StridedEngine<Value>,
  x: tf.Tensor,
  { axis, keepDims }: tf.SumAttrs,
  reduction: Reduction,
): tf.Tensor | undefined {
  const axes = tf.util.parseAxisParam(axis, x.shape);
  if (axes.length === 0) return undefined;
  const shape = [...x.shape];
  let result = x;
  // Adjacent axes are reduced in one pass.
  for (const first of axes.filter((axis) => !axes.includes(axis - 1))) {
    let end = first;
    while (axes.includes(end)) end++;
    const view = [shape.slice(0, first), shape.slice(first, end), shape.slice(end)].map(
      tf.util.sizeFromShape,
    );
    if (view[1] > 1) result = reduceMiddle(engine, result, view, reduction);
    shape.fill(1, first, end);
  }
  return tf.reshape(result, keepDims ? shape : shape.filter((_, axis) => !axes.includes(axis)));
}

/** Registers formulas and tfjs's elementwise and reduction kernels. `more` adds this backend's own. */
export function registerStridedArithmetic<Value>(
  engine: StridedEngine<Value>,
  more: StockFormulas<Value> = {},
): void {
  const translations = new WeakMap<Formula, { own: OwnFormula<Value>; counts: number[] }>();
  accelerate(evaluateFormula, engine.backendName, ({ formula, operands, sumRows, overwrite }) => {
    if (!translations.has(formula))
      translations.set(formula, { own: ownFormula(engine, formula), counts: [] });
    const { own, counts } = translations.get(formula)!;
    // The number of results may follow that of the operands.
    const results = (counts[operands.length] ??= countResults((idle) =>
      formula(idle, ...operands.map(() => 0)),
    ));
    return sumRows
      ? reduceRows(engine, own, operands, { reduction: 'sum', results })
      : mapTensors(engine, own, operands, { results, overwrite });
  });

  for (const [name, [compute, ...attributes]] of Object.entries({ ...stockFormulas(engine.math), ...more })) {
    const formula: OwnFormula<Value> = (...operands) => [compute(...operands)];
    overrideStock<Record<string, number>>(engine, name, (inputs, attrs) => {
      const scalars = attributes.map((attribute) => tf.scalar(attrs[attribute]));
      return mapTensors(engine, formula, [...Object.values(inputs), ...scalars])[0];
    });
  }

  overrideStock<tf.SumAttrs>(engine, tf.Sum, ({ x }, attrs) => reduce(engine, x, attrs, 'sum'));
  overrideStock<tf.MinAttrs>(engine, tf.Min, ({ x }, attrs) => reduce(engine, x, attrs, 'min'));
  overrideStock<tf.MaxAttrs>(engine, tf.Max, ({ x }, { reductionIndices: axis, keepDims }) =>
    reduce(engine, x, { axis, keepDims }, 'max'),
  );
  overrideStock<tf.MeanAttrs>(engine, tf.Mean, ({ x }, { axis, keepDims }) => {
    const sum = tf.sum(x, axis, keepDims);
    return tf.div(sum, x.size / sum.size);
  });
  overrideStock<tf.SoftmaxAttrs>(engine, tf.Softmax, ({ logits }, { dim }) => {
    const powers = tf.exp(tf.sub(logits, tf.max(logits, dim, true)));
    return tf.div(powers, tf.sum(powers, dim, true));
  });
}
