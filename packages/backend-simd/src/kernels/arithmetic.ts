import * as tf from '@tensorflow/tfjs-core';
import { type Formula, accelerate, evaluateFormula, evaluateStencil } from '@tomokit/ops3d/kernels';
import { LANES, Vec, exp, log, range, softplus } from '@tomokit/wasm-emit';
import { countResults, onVectors } from '../programs/on-vectors.js';
import {
  type Reduction,
  type VecFormula,
  identity,
  mapTensors,
  reduceRows,
} from '../programs/elementwise.js';
import { runStencil } from '../programs/stencil.js';
import { BACKEND_NAME, override } from './stock.js';

const translations = new WeakMap<Formula, { onLanes: VecFormula; results: number }>();

function translate(formula: Formula, operands: number): { onLanes: VecFormula; results: number } {
  if (!translations.has(formula)) {
    const results = countResults((idle) => formula(idle, ...Array<number>(operands).fill(0)));
    translations.set(formula, { onLanes: (...values) => formula(onVectors, ...values), results });
  }
  return translations.get(formula)!;
}

/** By tfjs's kernel name: the formula, and the attributes that follow the tensors as its operands. */
const stockFormulas: Record<string, [(...operands: Vec[]) => Vec, ...attributes: string[]]> = {
  [tf.Add]: [onVectors.add],
  [tf.Sub]: [onVectors.sub],
  [tf.Multiply]: [onVectors.mul],
  [tf.RealDiv]: [onVectors.div],
  [tf.Sqrt]: [onVectors.sqrt],
  [tf.Relu]: [onVectors.relu],
  [tf.AddN]: [(...terms) => terms.reduce(onVectors.add)],
  [tf.Maximum]: [(a, b) => a.max(b)],
  [tf.Minimum]: [(a, b) => a.min(b)],
  [tf.SquaredDifference]: [(a, b) => a.sub(b).mul(a.sub(b))],
  [tf.Square]: [(x) => x.mul(x)],
  [tf.Rsqrt]: [(x) => Vec.of(1).div(x.sqrt())],
  [tf.Neg]: [(x) => x.neg()],
  [tf.Abs]: [(x) => x.abs()],
  [tf.Floor]: [(x) => x.floor()],
  [tf.Exp]: [exp],
  [tf.Log]: [log],
  [tf.Softplus]: [softplus],
  [tf.Sigmoid]: [(x) => Vec.of(1).div(exp(x.neg()).add(1))],
  [tf.LeakyRelu]: [(x, alpha) => x.below(0).choose(x.mul(alpha), x), 'alpha'],
  [tf.Step]: [(x, alpha) => x.equals(x).choose(x.above(0).choose(1, alpha), x), 'alpha'],
  [tf.ClipByValue]: [(x, low, high) => x.atLeast(low).atMost(high), 'clipValueMin', 'clipValueMax'],
};

/** Rows that are too short to fill vectors are first taken several at a time. */
function reduceMiddle(x: tf.Tensor, [outer, rows, inner]: number[], reduction: Reduction): tf.Tensor {
  const together = inner < LANES && rows > 1024 && range(65).findLast((n) => n >= 4 && rows % n === 0);
  const reduceAs = (input: tf.Tensor, view: number[]): tf.Tensor =>
    reduceRows(identity, [tf.reshape(input, view)], reduction)[0];
  return reduceAs(together ? reduceAs(x, [outer, -1, together * inner]) : x, [outer, -1, inner]);
}

function reduce(
  x: tf.Tensor,
  axis: number | number[],
  keepDims: boolean,
  reduction: Reduction,
): tf.Tensor | undefined {
  const axes = tf.util.parseAxisParam(axis, x.shape);
  if (axes.length === 0) return undefined;
  const shape = [...x.shape];
  let result = x;
  // Neighbouring axes go together.
  for (const first of axes.filter((axis) => !axes.includes(axis - 1))) {
    let end = first;
    while (axes.includes(end)) end++;
    const view = [shape.slice(0, first), shape.slice(first, end), shape.slice(end)].map(
      tf.util.sizeFromShape,
    );
    if (view[1] > 1) result = reduceMiddle(result, view, reduction);
    shape.fill(1, first, end);
  }
  return tf.reshape(result, keepDims ? shape : shape.filter((_, axis) => !axes.includes(axis)));
}

export function registerArithmetic(): void {
  accelerate(evaluateFormula, BACKEND_NAME, ({ formula, operands, sumRows }) => {
    const { onLanes, results } = translate(formula, operands.length);
    return sumRows ? reduceRows(onLanes, operands, 'sum', results) : mapTensors(onLanes, operands, results);
  });

  accelerate(evaluateStencil, BACKEND_NAME, runStencil);

  for (const [kernelName, [compute, ...attributes]] of Object.entries(stockFormulas)) {
    const formula: VecFormula = (...operands) => [compute(...operands)];
    override<Record<string, number>>(kernelName, (inputs, attrs) => {
      const scalars = attributes.map((name) => tf.scalar(attrs[name]));
      return mapTensors(formula, [...Object.values(inputs), ...scalars])[0];
    });
  }

  override<tf.SumAttrs>(tf.Sum, ({ x }, { axis, keepDims }) => reduce(x, axis, keepDims, 'sum'));
  override<tf.MinAttrs>(tf.Min, ({ x }, { axis, keepDims }) => reduce(x, axis, keepDims, 'min'));
  override<tf.MaxAttrs>(tf.Max, ({ x }, attrs) => reduce(x, attrs.reductionIndices, attrs.keepDims, 'max'));
  override<tf.MeanAttrs>(tf.Mean, ({ x }, { axis, keepDims }) => {
    const sum = tf.sum(x, axis, keepDims);
    return tf.div(sum, x.size / sum.size);
  });
  override<tf.SoftmaxAttrs>(tf.Softmax, ({ logits }, { dim }) => {
    const powers = tf.exp(tf.sub(logits, tf.max(logits, dim, true)));
    return tf.div(powers, tf.sum(powers, dim, true));
  });
}
