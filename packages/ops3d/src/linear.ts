import * as tf from '@tensorflow/tfjs-core';
import { tally } from './count-multiply-adds.js';
import { asRows, product, productWeightGradient } from './kernels/product.js';
import { channelsOf, checkFusedOptions, checkShape, checkTensor } from './shapes.js';
import { withGradient } from './tape.js';

/** What `linear` fuses with the product. */
export interface LinearOptions {
  readonly bias?: tf.Tensor;
  /** Applies ReLU to the input, before the product. */
  readonly reluInput?: boolean;
  /** Added to the result, whose shape it has. */
  readonly residual?: tf.Tensor;
}

/** A dense layer on the last axis, with a weight of [in, out]. On volumes this is a 1×1×1 convolution. */
export function linear<T extends tf.Tensor>(x: T, weight: tf.Tensor, options: LinearOptions = {}): T {
  checkTensor("linear's input", x);
  checkShape("linear's weight", weight, [channelsOf(x), 'out']);
  checkFusedOptions(options);
  const { bias, reluInput, residual } = options;
  const shape = x.shape.with(-1, channelsOf(weight));
  if (bias) checkShape("linear's bias", bias, [channelsOf(weight)]);
  if (residual) checkShape("linear's residual", residual, shape);
  tally(x.size * channelsOf(weight));
  return withGradient('linear', [x, weight, bias, residual], () => {
    const rows = asRows(x);
    const y = product({ x: rows, weight, bias, reluInput, residual: residual && asRows(residual) });
    return {
      value: tf.reshape(y, shape) as T,
      saved: [rows, weight],
      backward(outputGradient, [rows, weight]) {
        const dy = asRows(outputGradient);
        const mask = reluInput ? rows : undefined;
        return [
          () => tf.reshape(product({ x: dy, weight, transposeWeight: true, mask }), x.shape),
          () => productWeightGradient({ x: rows, dy, reluInput }),
          () => tf.sum(dy, 0),
          () => tf.clone(outputGradient),
        ];
      },
    };
  });
}
