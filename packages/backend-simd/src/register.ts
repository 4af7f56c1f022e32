import { checkNumbers } from '@tomokit/ops3d/internal';
import { hasThreads } from '@tomokit/wasm-emit';
import { checkOptions } from '@tomokit/volume/internal';
import { usableCores } from './run/cores.js';
import { MOST_HEAP_BYTES } from './run/heap.js';

/** The options of `register`. */
export interface SimdOptions {
  /**
   * By default, every core that the process may use. Results do not depend on it. A browser has more than one
   * only in a worker of a cross-origin isolated page.
   */
  readonly threads?: number;
  /**
   * Turns on experimental V8 features for the whole process, if they give right results, which makes
   * convolutions up to twice as fast. It is for a program's entry point, never for a library. Default false.
   */
  readonly tuneEngine?: boolean;
}

const MOST_THREADS = 256;

/** Makes `tf.setBackend('simd')` possible. Calling it again changes the number of threads. */
export async function register(options: SimdOptions = {}): Promise<{ threads: number }> {
  checkOptions(options, '{ threads: 4 }');
  const { threads = Math.min(usableCores(), MOST_THREADS), tuneEngine } = options;
  checkNumbers({ threads }, { least: 1, most: MOST_THREADS, whole: true });
  // Loaded here because importing tfjs's CPU backend registers it.
  const { install } = await import('./install.js');
  const granted = hasThreads() ? threads : 1;
  await install(granted, MOST_HEAP_BYTES, tuneEngine);
  return { threads: granted };
}
