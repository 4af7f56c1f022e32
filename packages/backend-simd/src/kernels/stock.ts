import * as tf from '@tensorflow/tfjs-core';

export const BACKEND_NAME = 'simd';

/** Below this many values, tfjs's own loop is done before a program has started. */
const FEWEST_VALUES = 128;

/**
 * Puts a faster form in front of one of tfjs's CPU kernels. It is offered float32 tensors that are not all tiny,
 * and returns `undefined` for what it leaves to the original.
 */
export function override<Attrs = unknown>(
  kernelName: string,
  fast: (inputs: Record<string, tf.Tensor>, attrs: Attrs) => tf.Tensor | tf.Tensor[] | undefined,
): void {
  const original = tf.getKernel(kernelName, 'cpu');
  tf.unregisterKernel(kernelName, BACKEND_NAME);
  tf.registerKernel({
    kernelName,
    backendName: BACKEND_NAME,
    kernelFunc(call) {
      const inputs = call.inputs as Record<string, tf.Tensor>;
      const tensors = Object.values(inputs).filter(Boolean);
      const suits =
        tensors.every(({ dtype, size }) => dtype === 'float32' && size > 0) &&
        tensors.some(({ size }) => size >= FEWEST_VALUES);
      const result = suits ? tf.tidy(() => fast(inputs, call.attrs as Attrs)) : undefined;
      return result ?? original.kernelFunc(call);
    },
  });
}
