import * as tf from '@tensorflow/tfjs-core';
import { defineKernel } from './kernel.js';

/** What a backend must supply to compute a formula on its own kind of value. */
export interface Arithmetic<Value> {
  readonly constant: (value: number) => Value;
  readonly add: (a: Value, b: Value) => Value;
  readonly sub: (a: Value, b: Value) => Value;
  readonly mul: (a: Value, b: Value) => Value;
  readonly div: (a: Value, b: Value) => Value;
  readonly min: (a: Value, b: Value) => Value;
  readonly max: (a: Value, b: Value) => Value;
  readonly abs: (a: Value) => Value;
  readonly sqrt: (a: Value) => Value;
  readonly exp: (a: Value) => Value;
  readonly log: (a: Value) => Value;
  readonly relu: (a: Value) => Value;
  /** `a` where `condition` is above zero, else 0. */
  readonly gate: (a: Value, condition: Value) => Value;
}

/** Elementwise arithmetic that a backend may fuse. Define each once: compiled code is cached by identity. */
export type Formula = <Value>(math: Arithmetic<Value>, ...operands: Value[]) => Value[];

/** The arguments of `evaluateFormula`. */
export interface FormulaArgs {
  readonly formula: Formula;
  /** They broadcast against each other. */
  readonly operands: readonly tf.Tensor[];
  /** Sums each result over the last axis but one, which is kept with length 1. */
  readonly sumRows?: boolean;
  /** Lets the first result overwrite the first operand, which must have its shape and not be used again. */
  readonly overwrite?: boolean;
}

export const onTensors: Arithmetic<tf.Tensor> = {
  constant: tf.scalar,
  add: tf.add,
  sub: tf.sub,
  mul: tf.mul,
  div: tf.div,
  min: tf.minimum,
  max: tf.maximum,
  abs: tf.abs,
  sqrt: tf.sqrt,
  exp: tf.exp,
  log: tf.log,
  relu: tf.relu,
  gate: (a, condition) => tf.mul(a, tf.step(condition)),
};

const idle = Object.fromEntries(Object.keys(onTensors).map((name) => [name, () => 0]));

/** Counts a formula's results by running it on dummy values. */
export const countResults = (formula: (math: Arithmetic<number>) => number[]): number =>
  formula(idle as unknown as Arithmetic<number>).length;

/** Sums in two stages: tfjs's backends add float32s in sequence, losing three digits over a large volume. */
function sumInRuns(x: tf.Tensor): tf.Tensor {
  const [rows, columns] = x.shape.slice(-2);
  let run = rows > 1024 ? Math.ceil(Math.sqrt(rows)) : 1;
  while (rows % run) run--;
  const partial = run > 1 ? tf.sum(tf.reshape(x, [-1, run, columns]), 1) : x;
  return tf.sum(tf.reshape(partial, x.shape.with(-2, -1)), -2, true);
}

/** Evaluates a formula on tensors. Every result must depend on an operand of the full broadcast shape. */
export const evaluateFormula = defineKernel('Ops3dFormula', ({ formula, operands, sumRows }: FormulaArgs) =>
  formula(onTensors, ...operands).map((result) => (sumRows ? sumInRuns(result) : result)),
);

const gateFormula: Formula = (math, x, condition) => [math.gate(x, condition)];

/** `x` where `condition` is above zero, else 0: the gradient of ReLU. */
export function gate(x: tf.Tensor, condition: tf.Tensor): tf.Tensor {
  return evaluateFormula({ formula: gateFormula, operands: [x, condition] })[0];
}
