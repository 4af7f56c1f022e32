import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { registerKernels } from './kernels.js';
import { type NativeBackend, acceptForeignTensors } from './native.js';

const addons = ['@tensorflow/tfjs-node-gpu', '@tensorflow/tfjs-node'];

/** TensorFlow reads these once, as it loads. */
function configure(threads: number): void {
  const { env } = process;
  env.TF_NUM_INTRAOP_THREADS = env.OMP_NUM_THREADS = String(threads);
  env.TF_NUM_INTEROP_THREADS = '1';
  env.TF_ENABLE_ONEDNN_OPTS ??= '1';
  env.TF_CPP_MIN_LOG_LEVEL ??= '3';
  // Otherwise it takes all of a GPU's memory, and rounds products to 10 bits on recent cards.
  env.TF_FORCE_GPU_ALLOW_GROWTH ??= 'true';
  env.NVIDIA_TF32_OVERRIDE ??= '0';
}

function loadAddon(threads: number): void {
  if (!globalThis.process?.getBuiltinModule) {
    throw new TomokitError('backend', 'the tensorflow backend runs only in Node; try webgpu or simd');
  }
  // Unlike `import`, this is hidden from bundlers and looks in NODE_PATH.
  const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);
  const addon = addons.find((name) => {
    try {
      return require.resolve(name);
    } catch {
      return false;
    }
  });
  if (!addon) {
    throw new TomokitError(
      'backend',
      `the tensorflow backend is not installed: run \`npm install ${addons[0]}\`, or ${addons[1]} without CUDA`,
    );
  }
  configure(threads);
  // The addon calls these two, which Node 23 removed or deprecated.
  Object.assign(process.getBuiltinModule('node:util'), {
    isNullOrUndefined: (value: unknown) => value === null || value === undefined,
    isArray: Array.isArray,
  });
  require(addon);
}

/** Registers the backend. Its number of threads is fixed by the first call. */
export function loadTensorflow(threads: number): { threads: number; device: string } {
  // The program may have imported the addon itself.
  if (!tf.findBackendFactory('tensorflow')) loadAddon(threads);
  const backend = tf.findBackend('tensorflow') as NativeBackend;
  if (backend.threads === undefined) {
    backend.threads = threads;
    acceptForeignTensors(backend);
    registerKernels();
  }
  return { threads: backend.threads, device: backend.isUsingGpuDevice ? 'CUDA GPU' : 'CPU' };
}
