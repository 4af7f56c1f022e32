import * as tf from '@tensorflow/tfjs-core';
import { type KernelTarget, register as registerSimd, usableCores } from '@tomokit/backend-simd';
import { checkNumbers } from '@tomokit/ops3d/internal';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import { checkOptions, wrongArgument } from '@tomokit/volume/internal';
import { type Work, agree, gpuWins, isTooSmall } from './auto.js';
import { checkBackend, measureSpeed } from './probe.js';
import { fetchTensorsFromGpu, loadWebgpu } from './webgpu.js';

/** The backends that `useBackend` can load, besides `auto`. */
export const backendNames = ['simd', 'wasm', 'cpu', 'tensorflow', 'webgpu'] as const;
/** One of `backendNames`. */
export type BackendName = (typeof backendNames)[number];

/** The options of `useBackend`. */
export interface BackendOptions {
  /** CPU threads; by default, every core that the process may use. `wasm` and `cpu` have one. */
  readonly threads?: number;
  /** For `simd`: the instruction set of its kernels. By default, the fastest that runs here. */
  readonly kernels?: KernelTarget | 'auto';
  /** For `simd` with `wasm` kernels: lets it turn on experimental V8 features, for the whole process. Default false. */
  readonly tuneEngine?: boolean;
  /** For `auto`: the job in hand. Without it, `auto` can only compare the backends on a convolution. */
  readonly work?: Work;
}

/** What `useBackend` made active. */
export interface ActiveBackend {
  readonly name: BackendName;
  /** The number of CPU threads. With a GPU, they do the work that stays on the CPU. */
  readonly threads: number;
  /** For `simd`: the instruction set of its kernels. */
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
    // GPU drivers vary, so check a small convolution before trusting this one.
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

/** Makes the GPU active if it is the better choice, or else throws the reason. */
async function tryGpu(options: BackendOptions): Promise<ActiveBackend> {
  const { work } = options;
  const gpu = await activate('webgpu', options, false);
  const gpuSpeed = await measureSpeed();
  await activate('simd', options);
  const speeds = { gpu: gpuSpeed, cpu: await measureSpeed() };
  if (!gpuWins(speeds, work)) {
    const [theirs, ours] = [speeds.gpu, speeds.cpu].map(Math.round);
    throw new Error(`${gpu.device} would gain too little, with ${theirs} GFLOP/s to the CPU's ${ours}`);
  }
  const expected = await work?.trial();
  await activate('webgpu', options, false);
  if (work && !agree(expected!, await work.trial()))
    throw new Error(`the model's results on ${gpu.device} differ from those on the CPU`);
  return gpu;
}

async function choose(options: BackendOptions): Promise<ActiveBackend> {
  const cpu = await activate('simd', options);
  if (options.work && isTooSmall(options.work, cpu.threads, cpu.kernels!))
    return { ...cpu, whyNoGpu: 'the job is too small to gain from a GPU' };
  try {
    return await tryGpu(options);
  } catch (error) {
    return { ...(await activate('simd', options)), whyNoGpu: (error as Error).message };
  }
}

/**
 * Loads a backend and makes it the active one. A named one never falls back to another.
 * `auto` takes `webgpu` if a hardware GPU will finish the `work` sooner and agrees with the CPU on its trial.
 * Otherwise it takes `simd`, and says why.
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
  const { work } = options;
  if (
    work !== undefined &&
    !(work?.multiplyAdds >= 0 && work.passes >= 0 && typeof work.trial === 'function')
  )
    throw wrongArgument(work, 'work', '{ multiplyAdds, passes, trial }');
  return name === 'auto' ? choose(options) : activate(name, options);
}
