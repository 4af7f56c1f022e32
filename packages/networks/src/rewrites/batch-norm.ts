import * as tf from '@tensorflow/tfjs-core';
import { batchNormLayer } from '../layers/norms.js';
import { derive, revise } from '../value.js';
import { bareConv } from './fuse.js';
import { type Rewrite, isMadeBy } from './rewrite.js';

/** For prediction: a batch norm becomes part of the filter and bias before it. */
export const foldBatchNorm: Rewrite = (value, inner) => {
  if (!isMadeBy(value, batchNormLayer)) return undefined;
  const { x, scale, offset, mean, variance } = value.operands;
  const made = bareConv(x, inner);
  if (!made) return undefined;
  const { filter, bias } = made.operands;
  const gain = derive({ scale, variance }, scale.shape, ({ scale, variance }) =>
    tf.div(scale, tf.sqrt(tf.add(variance, value.settings.epsilon))),
  );
  return revise(made, {
    filter: derive({ filter, gain }, filter.shape, ({ filter, gain }) => tf.mul(filter, gain)),
    bias: derive({ bias, mean, gain, offset }, mean.shape, ({ bias = 0, mean, gain, offset }) =>
      tf.add(tf.mul(tf.sub(bias, mean), gain), offset),
    ),
  });
};

/** For training: a batch norm cancels the bias before it, which is then never added. */
export const skipCancelledBias: Rewrite = (value, inner) => {
  if (!isMadeBy(value, batchNormLayer)) return undefined;
  const made = bareConv(value.operands.x, inner);
  return made && revise(value, { x: revise(made, { bias: undefined }), bias: made.operands.bias });
};
