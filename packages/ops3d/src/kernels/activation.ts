import type * as tf from '@tensorflow/tfjs-core';
import { type Arithmetic, type Formula, evaluateFormula } from './formula.js';

/** The activation that an operation ends with. Default: none. */
export interface Activation {
  readonly relu?: boolean;
  /** The slope of a leaky ReLU below zero, from 0 to 1, such as 0.01. */
  readonly leakyRelu?: number;
}

/** An activation, for use inside formulas. */
interface Rectifier {
  readonly apply: <Value>(math: Arithmetic<Value>, y: Value) => Value;
  /** `y` is the activation's input or its output: they have the same sign. */
  readonly gradient: <Value>(math: Arithmetic<Value>, dy: Value, y: Value) => Value;
}

const slopeOf = ({ relu, leakyRelu }: Activation): number => leakyRelu ?? (relu ? 0 : 1);
export const activates = (activation: Activation): boolean => slopeOf(activation) !== 1;

function rectifierOf(slope: number): Rectifier {
  if (slope === 1) return { apply: (_, y) => y, gradient: (_, dy) => dy };
  if (slope === 0) return { apply: ({ relu }, y) => relu(y), gradient: ({ gate }, dy, y) => gate(dy, y) };
  return {
    apply: ({ constant, max, mul }, y) => max(y, mul(y, constant(slope))),
    gradient({ add, constant, gate, mul, sub }, dy, y) {
      const passed = gate(dy, y);
      return add(passed, mul(sub(dy, passed), constant(slope)));
    },
  };
}

/** Caches the formulas for each activation, since backends cache compiled code by a formula's identity. */
export function byActivation<Name extends string>(
  make: (rectifier: Rectifier) => Record<Name, Formula>,
): (activation: Activation) => Record<Name, Formula> {
  const made = new Map<number, Record<Name, Formula>>();
  return (activation) => {
    const slope = slopeOf(activation);
    if (!made.has(slope)) made.set(slope, make(rectifierOf(slope)));
    return made.get(slope)!;
  };
}

const formulasFor = byActivation(({ apply, gradient }) => ({
  output: (math, ...terms) => [
    apply(
      math,
      terms.reduce((sum, term) => math.add(sum, term)),
    ),
  ],
  gradient: (math, dy, y) => [gradient(math, dy, y)],
}));

/** The activation of a sum of terms. With `overwrite`, the result may reuse the first term's memory. */
export function activated(
  terms: readonly (tf.Tensor | undefined)[],
  activation: Activation,
  overwrite = false,
): tf.Tensor {
  const operands = terms.filter((term) => term !== undefined);
  if (operands.length === 1 && !activates(activation)) return operands[0];
  return evaluateFormula({ formula: formulasFor(activation).output, operands, overwrite })[0];
}

/** Backpropagates `dy` through an activation whose output was `y`. */
export const throughActivation = (dy: tf.Tensor, y: tf.Tensor, activation: Activation): tf.Tensor =>
  activates(activation)
    ? evaluateFormula({ formula: formulasFor(activation).gradient, operands: [dy, y] })[0]
    : dy;
