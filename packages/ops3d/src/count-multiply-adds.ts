import * as tf from '@tensorflow/tfjs-core';
import { convolve, product, upConvolve } from './kernels/index.js';

type Args = Record<'x' | 'filter' | 'weight', tf.Tensor>;

const positionsOf = ({ shape }: tf.TensorInfo): number => tf.util.sizeFromShape(shape.slice(0, -1));

const ofConvolution = ({ filter }: Args, result: tf.TensorInfo): number => positionsOf(result) * filter.size;

const costs: Record<string, typeof ofConvolution> = {
  [tf.Conv3D]: ofConvolution,
  [convolve.kernelName]: ofConvolution,
  [upConvolve.kernelName]: ({ x, filter }) => positionsOf(x) * filter.size,
  [product.kernelName]: ({ x, weight }) => positionsOf(x) * weight.size,
};

function replaceKernel(config: tf.KernelConfig): void {
  tf.unregisterKernel(config.kernelName, config.backendName);
  tf.registerKernel(config);
}

/**
 * Runs `work`, and gives the multiply-adds of its forward convolutions and linear layers, counted as if each were
 * computed plainly. It is NaN on a backend without kernels of its own for them, such as `cpu`.
 */
export async function countMultiplyAdds(work: () => unknown): Promise<number> {
  const configs = Object.keys(costs).flatMap((name) => tf.getKernel(name, tf.getBackend()) ?? []);
  let count = configs.length === Object.keys(costs).length ? 0 : NaN;
  for (const config of configs) {
    const kernelFunc: tf.KernelFunc = (parameters) => {
      // Whatever kernels this one calls in turn are not counted again.
      const before = count;
      const result = config.kernelFunc(parameters) as tf.TensorInfo;
      count =
        before +
        costs[config.kernelName]((parameters.attrs!.args ?? parameters.inputs) as unknown as Args, result);
      return result;
    };
    replaceKernel({ ...config, kernelFunc });
  }
  try {
    await work();
    return count;
  } finally {
    configs.forEach(replaceKernel);
  }
}
