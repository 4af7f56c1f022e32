import { checkNumbers } from '@tomokit/ops3d/internal';
import { MOST_HEAP_BYTES, hasThreads } from '@tomokit/wasm-emit';
import { checkOptions, wrongArgument } from '@tomokit/volume/internal';
import { usableCores } from './run/cores.js';

/** The instruction sets that kernels can be compiled to, fastest first. */
export const kernelTargets = ['avx512', 'avx2', 'wasm'] as const;
/** One of `kernelTargets`. */
export type KernelTarget = (typeof kernelTargets)[number];

/** The options of `register`. */
export interface SimdOptions {
  /**
   * CPU threads; by default, every core that the process may use. Results do not depend on the number. In a
   * browser, more than one is possible only in a worker of a cross-origin isolated page.
   */
  readonly threads?: number;
  /** The instruction set. `auto` (default) takes the fastest that works. A named one never falls back. */
  readonly kernels?: KernelTarget | 'auto';
  /**
   * For `wasm` kernels: turns on experimental V8 features for the whole process, if they give right results, which
   * makes convolutions up to twice as fast. It is for a program's entry point, never for a library. Default false.
   */
  readonly tuneEngine?: boolean;
}

/** What `register` set up. */
export interface SimdSetup {
  readonly threads: number;
  readonly kernels: KernelTarget;
  /** Why `auto` took `wasm`. */
  readonly whyNoMachineCode?: string;
}

const MOST_THREADS = 256;

/** Registers the backend, for `tf.setBackend('simd')`. Calling it again changes its options. */
export async function register(options: SimdOptions = {}): Promise<SimdSetup> {
  checkOptions(options, '{ threads: 4 }');
  const { threads = Math.min(usableCores(), MOST_THREADS), kernels = 'auto', tuneEngine = false } = options;
  checkNumbers({ threads }, { least: 1, most: MOST_THREADS, whole: true });
  if (kernels !== 'auto' && !kernelTargets.includes(kernels))
    throw wrongArgument(kernels, 'kernels', `one of auto, ${kernelTargets.join(', ')}`);
  // Loaded here because importing tfjs's CPU backend registers it.
  const [{ install }, { chooseTarget }] = await Promise.all([
    import('./install.js'),
    import('./run/target.js'),
  ]);
  const { target, ...why } = await chooseTarget(kernels, tuneEngine);
  const granted = hasThreads() ? threads : 1;
  await install(granted, MOST_HEAP_BYTES, target);
  return { threads: granted, kernels: target.name as KernelTarget, ...why };
}
