import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';

/** What a kernel gives. */
export type Output = tf.Tensor | tf.Tensor[];

/** A computation with no gradient of its own. A backend may register a faster version under `kernelName`. */
export interface Kernel<Args, Result extends Output> {
  (args: Args): Result;
  readonly kernelName: string;
  readonly portable: (args: Args) => Result;
}

/** Starts tfjs's default backend if none was chosen, and explains the failure if there is none. */
export function activeBackendName(): string {
  try {
    tf.backend();
  } catch (cause) {
    throw new TomokitError(
      'backend',
      "no backend is ready: first `await useBackend('simd')`, from @tomokit/backends",
      { cause },
    );
  }
  return tf.getBackend();
}

/** Defines a kernel by its portable form, which uses only stock tfjs operations. */
export function defineKernel<Args, Result extends Output = tf.Tensor>(
  kernelName: string,
  portable: (args: Args) => Result,
): Kernel<Args, Result> {
  const run = (args: Args): Result =>
    tf.getKernel(kernelName, activeBackendName())
      ? tf.engine().runKernel<Result>(kernelName, {}, { args } as unknown as tf.NamedAttrMap)
      : tf.tidy(() => portable(args));
  return Object.assign(run, { kernelName, portable });
}

/** Registers a backend's version of a kernel. If `fast` returns `undefined`, the portable version runs. */
export function accelerate<Args, Result extends Output>(
  { kernelName, portable }: Kernel<Args, Result>,
  backendName: string,
  fast: (args: Args) => Result | undefined,
): void {
  tf.registerKernel({
    kernelName,
    backendName,
    kernelFunc({ attrs }) {
      const { args } = attrs as unknown as { args: Args };
      return tf.tidy(() => fast(args) ?? portable(args));
    },
  });
}
