import * as tf from '@tensorflow/tfjs-core';
import { TomokitError, isTomokitError } from '@tomokit/volume';

export const backendNames = ['simd', 'wasm', 'cpu'] as const;
export type BackendName = (typeof backendNames)[number];

export interface BackendOptions {
  /** For `simd`; by default, every core that the process may use. The stock backends have one thread. */
  readonly threads?: number;
  /** For `simd`: lets it turn on experimental V8 features, for the whole process. Default false. */
  readonly tuneEngine?: boolean;
}

export interface ActiveBackend {
  readonly name: BackendName;
  readonly threads: number;
}

/** Each registers its backend and returns its number of threads. */
const loaders: Record<BackendName, (options: BackendOptions) => Promise<number>> = {
  async simd(options) {
    const { register } = await import('@tomokit/backend-simd');
    return (await register(options)).threads;
  },
  async wasm() {
    await import('@tensorflow/tfjs-backend-wasm');
    return 1;
  },
  async cpu() {
    await import('@tensorflow/tfjs-backend-cpu');
    // Silences its advertisement for tfjs-node.
    Object.assign(tf.findBackend('cpu'), { firstUse: false });
    return 1;
  },
};

/** Loads a backend and makes it the active one. It never falls back to another. */
export async function useBackend(name: BackendName, options: BackendOptions = {}): Promise<ActiveBackend> {
  if (!backendNames.includes(name)) {
    throw new TomokitError(
      'bad-argument',
      `there is no backend '${name}': choose ${backendNames.join(', ')}`,
    );
  }
  try {
    const threads = await loaders[name](options);
    if (!(await tf.setBackend(name))) throw new Error('TensorFlow.js could not start it');
    return { name, threads };
  } catch (cause) {
    if (isTomokitError(cause)) throw cause;
    const others = backendNames.filter((other) => other !== name).join(' or ');
    const reason = cause instanceof Error ? cause.message : String(cause);
    throw new TomokitError('backend', `the ${name} backend did not load (${reason}); try ${others}`, {
      cause,
    });
  }
}
