import * as tf from '@tensorflow/tfjs-core';
import { wrongArgument } from '@tomokit/volume/internal';
import {
  type Kernel,
  accelerate,
  convolve,
  convolvePhases,
  decode,
  product,
  upConvolve,
} from './kernels/index.js';
import { activeBackendName } from './kernels/kernel.js';

type Args = Record<'x' | 'filter' | 'weight', tf.Tensor>;

const positionsOf = ({ shape }: tf.TensorInfo): number => tf.util.sizeFromShape(shape.slice(0, -1));

const ofConvolution = ({ filter }: Args, result: tf.TensorInfo): number => positionsOf(result) * filter.size;

const costs: Record<string, typeof ofConvolution> = {
  [tf.Conv3D]: ofConvolution,
  [convolve.kernelName]: ofConvolution,
  [upConvolve.kernelName]: ({ x, filter }) => positionsOf(x) * filter.size,
  [product.kernelName]: ({ x, weight }) => positionsOf(x) * weight.size,
};

/**
 * Runs `work`, and gives the multiply-adds of its forward convolutions and linear layers, counted as if each were
 * computed plainly.
 */
export async function countMultiplyAdds(work: () => unknown): Promise<number> {
  if (typeof work !== 'function') throw wrongArgument(work, 'the work', 'a function');
  const backendName = activeBackendName();
  const find = (name: string) => tf.getKernel(name, backendName);
  const remove = (name: string) => find(name) && tf.unregisterKernel(name, backendName);
  // Without these two, their layers run one by one.
  const names = [...Object.keys(costs), decode.kernelName, convolvePhases.kernelName];
  const originals = names.flatMap((name) => find(name) ?? []);
  for (const kernel of [convolve, upConvolve, product] as Kernel<never, tf.Tensor>[])
    if (!find(kernel.kernelName)) accelerate(kernel, backendName, () => undefined);
  const counted = Object.keys(costs).map(find);
  names.forEach(remove);

  let count = 0;
  for (const config of counted) {
    const kernelFunc: tf.KernelFunc = (parameters) => {
      // Whatever kernels this one calls in turn are not counted again.
      const before = count;
      const result = config.kernelFunc(parameters) as tf.TensorInfo;
      const args = (parameters.attrs!.args ?? parameters.inputs) as unknown as Args;
      count = before + costs[config.kernelName](args, result);
      return result;
    };
    tf.registerKernel({ ...config, kernelFunc });
  }
  try {
    await work();
    return count;
  } finally {
    names.forEach(remove);
    originals.forEach(tf.registerKernel);
  }
}
