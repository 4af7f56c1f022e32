import * as tf from '@tensorflow/tfjs-core';
import {
  type ConvolveArgs,
  type FilterGradientArgs,
  type Placing,
  accelerate,
  activated,
  convolve,
  convolveFilterGradient,
  isStrided,
  overrideStock,
  padded,
  pool,
  productWeightGradient,
  tapsOf,
} from '@tomokit/ops3d/kernels';

const NAME = 'tensorflow';
type Sides = [number, number, number];

/** TensorFlow pads only in its `same` way; any other padding is made beforehand. */
function prepare(inputs: readonly tf.Tensor[], taps: readonly number[], placing: Placing) {
  const { padding, strides = 1 } = placing;
  const joined = inputs.length === 1 ? inputs[0] : tf.concat([...inputs], 4);
  const isSame =
    !isStrided(placing) &&
    padding.every(([before, after], axis) => before === (taps[axis] - 1) >> 1 && after === taps[axis] >> 1);
  const x = (isSame ? joined : padded(joined, padding)) as tf.Tensor5D;
  return { x, pad: isSame ? 'same' : 'valid', strides: strides as Sides } as const;
}

function nativeConvolve(args: ConvolveArgs): tf.Tensor {
  const { inputs, filter, bias, residual } = args;
  const { x, pad, strides } = prepare(inputs, tapsOf(filter), args);
  return activated([tf.conv3d(x, filter as tf.Tensor5D, strides, pad), bias, residual], args);
}

function nativeFilterGradient(args: FilterGradientArgs): tf.Tensor {
  const { inputs, dy, taps } = args;
  const { x, pad, strides } = prepare(inputs, taps, args);
  const filterShape = [...taps, x.shape[4], dy.shape[4]!];
  return tf.engine().runKernel(tf.Conv3DBackpropFilterV2, { x, dy }, { strides, pad, filterShape });
}

/** Registers TensorFlow's native kernels. The input gradient needs none, as it is computed by `convolve`. */
export function registerKernels(): void {
  accelerate(pool, NAME, ({ x, block, reduction }) => {
    const over = (pooling: typeof tf.maxPool3d, values = x): tf.Tensor =>
      pooling(values as tf.Tensor5D, block as Sides, block as Sides, 'valid');
    if (reduction === 'extremes') return tf.concat([over(tf.maxPool3d), over(tf.maxPool3d, tf.neg(x))], 4);
    return over({ max: tf.maxPool3d, mean: tf.avgPool3d }[reduction]);
  });
  accelerate(convolve, NAME, nativeConvolve);
  accelerate(convolveFilterGradient, NAME, nativeFilterGradient);
  accelerate(productWeightGradient, NAME, ({ x, dy, reluInput }) =>
    tf.matMul(reluInput ? tf.relu(x) : x, dy, true),
  );
  // tfjs-node's Step kernel fills an array of ones in JavaScript for every gradient of a ReLU.
  overrideStock<tf.StepAttrs>({ backendName: NAME }, tf.Step, ({ x }, { alpha }) =>
    alpha === 0 ? tf.sign(tf.relu(x)) : undefined,
  );
}
