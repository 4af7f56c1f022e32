import * as tf from '@tensorflow/tfjs-core';
import { type Formula, evaluateFormula } from './formula.js';
import { deinterleave, interleave } from './interleave.js';
import { defineKernel } from './kernel.js';

export const largest: Formula = ({ max }, ...block) => [block.reduce((a, b) => max(a, b))];

/** As in PyTorch, the first of equal maxima takes the gradient. */
export const toFirstLargest: Formula = (math, dy, ...block) => {
  const [maximum] = largest(math, ...block);
  let left = dy;
  return block.map((value) => {
    const offered = left;
    left = math.gate(offered, math.sub(maximum, value));
    return math.sub(offered, left);
  });
};

/** The gradient of pooling `x` by two. Among ties, tfjs's own goes to the last, and TensorFlow's to all. */
export const unpool = defineKernel('Ops3dUnpool', ({ dy, x }: { dy: tf.Tensor; x: tf.Tensor }) => {
  const even = dy.shape.map((length, axis) => (axis >= 1 && axis <= 3 ? 2 * length : length));
  const isEven = x.size === 8 * dy.size;
  const block = deinterleave({ x: isEven ? x : tf.slice(x, 0, even) });
  const dx = interleave({ phases: evaluateFormula({ formula: toFirstLargest, operands: [dy, ...block] }) });
  return isEven
    ? dx
    : tf.pad(
        dx,
        even.map((length, axis) => [0, x.shape[axis] - length]),
      );
});
