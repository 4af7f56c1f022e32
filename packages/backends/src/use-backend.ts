import * as tf from '@tensorflow/tfjs-core';
import { type KernelTarget, register as registerSimd, usableCores } from '@tomokit/backend-simd';
import { checkNumbers } from '@tomokit/ops3d/internal';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import { checkOptions, wrongArgument } from '@tomokit/volume/internal';
import { checkBackend } from './probe.js';
import { fetchTensorsFromGpu, loadWebgpu } from './webgpu.js';

/** The backends that `useBackend` can load, besides `auto`. */
export const backendNames = ['simd', 'wasm', 'cpu', 'tensorflow', 'webgpu'] as const;
/** One of `backendNames`. */
export type BackendName = (typeof backendNames)[number];

/** The options of `useBackend`. */
export interface BackendOptions {
  /** CPU threads; by default, every core that the process may use. `wasm` and `cpu` have one. */
  readonly threads?: number;
  /** For `simd`: what its kernels are emitted as. By default, the fastest that runs here. */
  readonly kernels?: KernelTarget | 'auto';
  /** For `simd` with `wasm` kernels: lets it turn on experimental V8 features, for the whole process. Default false. */
  readonly tuneEngine?: boolean;
}

/** What `useBackend` made active. */
export interface ActiveBackend {
  readonly name: BackendName;
  /** Beside a GPU, the threads for the work that stays on the CPU. */
  readonly threads: number;
  /** What the kernels of `simd` are emitted as. */
  readonly kernels?: KernelTarget;
  /** Why `simd` took `wasm` kernels. */
  readonly whyNoMachineCode?: string;
  /** What `tensorflow` or `webgpu` computes on. */
  readonly device?: string;
  /** For `webgpu`: whether its adapter only emulates a GPU on the CPU, slowly. */
  readonly software?: boolean;
  /** Why `auto` took no GPU. */
  readonly whyNoGpu?: string;
}

type Loader = (options: BackendOptions, allowSoftware: boolean) => Promise<Omit<ActiveBackend, 'name'>>;

/** Each registers its backend. */
const loaders: Record<BackendName, Loader> = {
  simd: (options) => registerSimd(options),
  async wasm() {
    await import('@tensorflow/tfjs-backend-wasm');
    return { threads: 1 };
  },
  async cpu() {
    await import('@tensorflow/tfjs-backend-cpu');
    // Silences its advertisement for tfjs-node.
    Object.assign(tf.findBackend('cpu'), { firstUse: false });
    return { threads: 1 };
  },
  async tensorflow({ threads = usableCores() }) {
    return (await import('./tensorflow/load.js')).loadTensorflow(threads);
  },
  webgpu: ({ threads = usableCores() }, allowSoftware) => loadWebgpu(threads, allowSoftware),
};

async function activate(
  name: BackendName,
  options: BackendOptions,
  allowSoftware = true,
): Promise<ActiveBackend> {
  const previous = tf.getBackend();
  try {
    const details = await loaders[name](options, allowSoftware);
    if (name !== 'webgpu') await fetchTensorsFromGpu();
    if (!(await tf.setBackend(name))) throw new Error('TensorFlow.js could not start it');
    // Drivers differ, so a GPU has to prove itself.
    if (name === 'webgpu') await checkBackend();
    return { name, ...details };
  } catch (cause) {
    if (previous) await tf.setBackend(previous);
    if (isTomokitError(cause)) throw cause;
    const reason = (cause instanceof Error ? cause.message : String(cause)).replace(/\s+/g, ' ');
    const remedy = `${name === 'tensorflow' ? 'rebuild it, or ' : ''}try ${name === 'simd' ? 'wasm' : 'simd'}`;
    throw new TomokitError('backend', `the ${name} backend did not load (${reason}); ${remedy}`, { cause });
  }
}

/**
 * Loads a backend and makes it the active one. A named one never falls back to another.
 * `auto` takes `webgpu` if a hardware GPU gets a small computation right, and otherwise `simd`.
 */
export async function useBackend(
  name: BackendName | 'auto',
  options: BackendOptions = {},
): Promise<ActiveBackend> {
  if (typeof name !== 'string')
    throw wrongArgument(name, "the backend's name", `one of auto, ${backendNames.join(', ')}`);
  if (name !== 'auto' && !backendNames.includes(name)) {
    throw new TomokitError(
      'bad-argument',
      `there is no backend '${name}': choose auto, ${backendNames.join(', ')}`,
    );
  }
  checkOptions(options, '{ threads: 4 }');
  const { threads = 1 } = options;
  checkNumbers({ threads }, { least: 1, whole: true });
  if (name !== 'auto') return activate(name, options);
  try {
    return await activate('webgpu', options, false);
  } catch (error) {
    return { ...(await activate('simd', options)), whyNoGpu: (error as Error).message };
  }
}
