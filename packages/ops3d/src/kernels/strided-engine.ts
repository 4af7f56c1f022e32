// A backend that can run a formula over strided views, and reduce rows, gets dozens of kernels from those two.
import * as tf from '@tensorflow/tfjs-core';
import type { Arithmetic, Formula } from './formula.js';
import { type View, broadcastView, wholeView } from './view.js';

/** A formula on one backend's kind of value. */
export type OwnFormula<Value> = (...operands: Value[]) => Value[];
/** How rows are combined. */
export type Reduction = 'sum' | 'max' | 'min';

/** The backend whose kernels `overrideStock` replaces. */
export interface StockTarget {
  readonly backendName: string;
}

/** What a backend supplies to get the strided kernels. */
export interface StridedEngine<Value> extends StockTarget {
  readonly math: Arithmetic<Value>;
  /** Whether `mapViews` may write to a view that it reads. */
  readonly mapsInPlace?: boolean;
  readonly emptyTensor: (shape: readonly number[]) => tf.Tensor;
  /** Applies a formula to views of one shape. The outputs are dense along the last axis. */
  readonly mapViews: (
    formula: OwnFormula<Value>,
    shape: readonly number[],
    inputs: View[],
    outputs: View[],
  ) => void;
  /** Partly reduces each result over the last axis but one. The caller repeats it until one row is left. */
  readonly reduceRuns: (
    formula: OwnFormula<Value>,
    shape: number[],
    inputs: View[],
    plan: { reduction: Reduction; results: number },
  ) => tf.Tensor[];
}

/**
 * Overrides one of tfjs's kernels with `fast`, which is called only for non-empty tensors of `dtypes`. If `fast`
 * returns `undefined`, the original kernel runs.
 */
export function overrideStock<Attrs = unknown>(
  { backendName }: StockTarget,
  kernelName: string,
  fast: (inputs: Record<string, tf.Tensor>, attrs: Attrs) => tf.Tensor | tf.Tensor[] | undefined,
  dtypes: readonly tf.DataType[] = ['float32'],
): void {
  const original = tf.getKernel(kernelName, backendName);
  tf.unregisterKernel(kernelName, backendName);
  tf.registerKernel({
    kernelName,
    backendName,
    kernelFunc(call) {
      const inputs = call.inputs as Record<string, tf.Tensor>;
      const suits = Object.values(inputs).every((x) => !x || (dtypes.includes(x.dtype) && x.size > 0));
      const result = suits ? tf.tidy(() => fast(inputs, call.attrs as Attrs)) : undefined;
      return result ?? original.kernelFunc(call);
    },
  });
}

/** The formula that copies its operands. */
export const identity = <Value>(...values: Value[]): Value[] => values;

export const ownFormula =
  <Value>({ math }: StridedEngine<Value>, formula: Formula): OwnFormula<Value> =>
  (...operands) =>
    formula(math, ...operands);

function broadcast(operands: readonly tf.Tensor[]): [shape: number[], views: View[]] {
  const shape = operands.map(({ shape }) => shape).reduce(tf.broadcast_util.assertAndGetBroadcastShape);
  return [shape, operands.map((operand) => broadcastView(operand, shape))];
}

/** Applies a formula with `results` results to tensors that broadcast. */
export function mapTensors<Value>(
  engine: StridedEngine<Value>,
  formula: OwnFormula<Value>,
  operands: readonly tf.Tensor[],
  { results = 1, overwrite = false } = {},
): tf.Tensor[] {
  const [shape, views] = broadcast(operands);
  const outputs = Array.from({ length: results }, (_, i) =>
    i === 0 && overwrite && engine.mapsInPlace ? tf.clone(operands[0]) : engine.emptyTensor(shape),
  );
  engine.mapViews(formula, shape, views, outputs.map(wholeView));
  return outputs;
}

/** As `mapTensors`, with each result reduced over the last axis but one, which is kept with length 1. */
export function reduceRows<Value>(
  engine: StridedEngine<Value>,
  formula: OwnFormula<Value>,
  operands: readonly tf.Tensor[],
  plan: { reduction: Reduction; results: number },
): tf.Tensor[] {
  const partials = engine.reduceRuns(formula, ...broadcast(operands), plan);
  return partials[0].shape.at(-2)! > 1 ? reduceRows(engine, identity, partials, plan) : partials;
}

/** Copies a view's values into a new tensor. */
export function copyOfView<Value>(
  engine: StridedEngine<Value>,
  view: View,
  shape: readonly number[],
): tf.Tensor {
  const output = engine.emptyTensor(shape);
  engine.mapViews(identity, shape, [view], [wholeView(output)]);
  return output;
}

/** A new tensor that holds one value throughout. */
export function filledTensor<Value>(
  engine: StridedEngine<Value>,
  shape: readonly number[],
  value: number,
): tf.Tensor {
  return copyOfView(engine, broadcastView(tf.scalar(value), shape), shape);
}
