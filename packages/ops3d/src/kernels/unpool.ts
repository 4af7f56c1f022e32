import * as tf from '@tensorflow/tfjs-core';
import { type Formula, evaluateFormula } from './formula.js';
import { type Block, coarseShape, deinterleave, fineShape, interleave } from './interleave.js';
import { defineKernel } from './kernel.js';
import { resized } from './pad.js';

export const poolings = {
  max: ({ max }, ...block) => [block.reduce((a, b) => max(a, b))],
  mean: ({ add, constant, mul }, ...block) => [
    mul(
      block.reduce((a, b) => add(a, b)),
      constant(1 / block.length),
    ),
  ],
  extremes: ({ constant, max, min, mul }, ...block) => [
    block.reduce((a, b) => max(a, b)),
    mul(
      block.reduce((a, b) => min(a, b)),
      constant(-1),
    ),
  ],
} satisfies Record<string, Formula>;

/** As in PyTorch, the first of equal maxima takes the gradient. */
export const toFirstLargest: Formula = (math, dy, ...block) => {
  const [maximum] = poolings.max(math, ...block);
  let left = dy;
  return block.map((value) => {
    const offered = left;
    left = math.gate(offered, math.sub(maximum, value));
    return math.sub(offered, left);
  });
};

/** One tensor for each position within a block. Incomplete blocks at the far ends are dropped. */
const placesOf = (x: tf.Tensor, block: Block): tf.Tensor[] =>
  deinterleave({ x: resized(x, fineShape(coarseShape(x.shape, block), block)), block });

/** The arguments of `pool`. */
export interface PoolArgs {
  readonly x: tf.Tensor;
  readonly block: Block;
  /** `extremes` doubles the channels: the maxima, then the minima negated. */
  readonly reduction: keyof typeof poolings;
}

/** Pools each whole block. It avoids tfjs-backend-wasm's max pooling, which gives 0 for negative values. */
export const pool = defineKernel('Ops3dPool', ({ x, block, reduction }: PoolArgs) =>
  tf.concat(evaluateFormula({ formula: poolings[reduction], operands: placesOf(x, block) }), 4),
);

/** The gradient of max pooling. A tie goes to the first voxel; in tfjs to the last, in TensorFlow to all. */
export const unpool = defineKernel(
  'Ops3dUnpool',
  ({ dy, x, block }: { dy: tf.Tensor; x: tf.Tensor; block: Block }) => {
    const phases = evaluateFormula({ formula: toFirstLargest, operands: [dy, ...placesOf(x, block)] });
    return resized(interleave({ phases, block }), x.shape);
  },
);
