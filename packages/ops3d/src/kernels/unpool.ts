import * as tf from '@tensorflow/tfjs-core';
import { type Formula, evaluateFormula } from './formula.js';
import { deinterleave, interleave } from './interleave.js';
import { accelerate, defineKernel } from './kernel.js';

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

/** Each 2×2×2 block's eight voxels. An odd side loses its last plane. */
function blocksOf(x: tf.Tensor): tf.Tensor[] {
  const even = x.shape.map((length, axis) => (axis >= 1 && axis <= 3 ? length & ~1 : length));
  return deinterleave({ x: tf.util.arraysEqual(even, x.shape) ? x : tf.slice(x, 0, even) });
}

/** Pooling by two. tfjs-backend-wasm's own gives 0 for a block whose values are all negative. */
export const poolByTwo = defineKernel(
  'Ops3dPool',
  ({ x }: { x: tf.Tensor }) => evaluateFormula({ formula: largest, operands: blocksOf(x) })[0],
);

/** For a backend whose own pooling is right. */
export const useStockPooling = (backendName: string): void =>
  accelerate(poolByTwo, backendName, ({ x }) => tf.maxPool3d(x as tf.Tensor5D, 2, 2, 'valid'));

/** The gradient of pooling `x` by two. Among ties, tfjs's own goes to the last, and TensorFlow's to all. */
export const unpool = defineKernel('Ops3dUnpool', ({ dy, x }: { dy: tf.Tensor; x: tf.Tensor }) => {
  const dx = interleave({
    phases: evaluateFormula({ formula: toFirstLargest, operands: [dy, ...blocksOf(x)] }),
  });
  return dx.size === x.size
    ? dx
    : tf.pad(
        dx,
        dx.shape.map((length, axis) => [0, x.shape[axis] - length]),
      );
});
