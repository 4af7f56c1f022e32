import * as tf from '@tensorflow/tfjs-core';
import {
  type ConvolveArgs,
  type FilterGradientArgs,
  type Padding,
  accelerate,
  convolve,
  convolveFilterGradient,
  overrideStock,
  productWeightGradient,
  useStockPooling,
} from '@tomokit/ops3d/kernels';

const NAME = 'tensorflow';

/** TensorFlow pads only in its `same` way; any other padding is made beforehand. */
function prepare(
  inputs: readonly tf.Tensor[],
  padding: Padding,
  taps: number,
): [tf.Tensor5D, 'same' | 'valid'] {
  let x = (inputs.length === 1 ? inputs[0] : tf.concat([...inputs], 4)) as tf.Tensor5D;
  if (padding.every(([before, after]) => before === taps - 2 && after === 1)) return [x, 'same'];
  const amounts = (sign: number): [number, number][] =>
    [[0, 0], ...padding, [0, 0]].map(([a, b]) => [Math.max(sign * a, 0), Math.max(sign * b, 0)]);
  const [zeros, cuts] = [amounts(1), amounts(-1)];
  if (zeros.flat().some(Boolean)) x = tf.pad(x, zeros);
  if (cuts.flat().some(Boolean)) {
    const size = cuts.map(([before, after], axis) => x.shape[axis] - before - after);
    x = tf.slice(
      x,
      cuts.map(([before]) => before),
      size,
    );
  }
  return [x, 'valid'];
}

function nativeConvolve({ inputs, filter, padding, bias, residual, relu }: ConvolveArgs): tf.Tensor {
  const [x, pad] = prepare(inputs, padding, filter.shape[0]);
  let y: tf.Tensor = tf.conv3d(x, filter as tf.Tensor5D, 1, pad);
  if (bias) y = tf.add(y, bias);
  if (residual) y = tf.add(y, residual);
  return relu ? tf.relu(y) : y;
}

function nativeFilterGradient({ inputs, dy, padding, taps }: FilterGradientArgs): tf.Tensor {
  const [x, pad] = prepare(inputs, padding, taps);
  const filterShape = [taps, taps, taps, x.shape[4], dy.shape[4]!];
  return tf.engine().runKernel(tf.Conv3DBackpropFilterV2, { x, dy }, { strides: 1, pad, filterShape });
}

/** The input gradient needs no form of its own: it is a `convolve`. */
export function registerKernels(): void {
  useStockPooling(NAME);
  accelerate(convolve, NAME, nativeConvolve);
  accelerate(convolveFilterGradient, NAME, nativeFilterGradient);
  accelerate(productWeightGradient, NAME, ({ x, dy, reluInput }) =>
    tf.matMul(reluInput ? tf.relu(x) : x, dy, true),
  );
  // The addon's own fills an array of ones in JavaScript for every gradient of a ReLU.
  overrideStock<tf.StepAttrs>({ backendName: NAME, fewestValues: 1 }, tf.Step, ({ x }, { alpha }) =>
    alpha === 0 ? tf.sign(tf.relu(x)) : undefined,
  );
}
