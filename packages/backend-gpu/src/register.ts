// tfjs declares WebGPU's types, which this file's declarations use.
/// <reference types="@tensorflow/tfjs-core" preserve="true" />
import { TomokitError } from '@tomokit/volume';
import { loadGpu } from './load-gpu.js';
import { type Tuning, defaultTuning } from './tuning.js';

/** The options of `register`. */
export interface GpuOptions {
  /** Accepts an adapter that only imitates a GPU, which is far slower than the simd backend. Default false. */
  readonly allowSoftware?: boolean;
  /**
   * The WebGPU entry point. Default: `navigator.gpu`, or in Node that of the `webgpu` package. Pass your own
   * to choose a card; you must then put Dawn's `globals` on `globalThis` yourself.
   */
  readonly gpu?: GPU;
  readonly tuning?: Partial<Tuning>;
}

/** The adapter that `register` chose. */
export interface RegisteredGpu {
  /** As the driver names it. */
  readonly adapter: string;
  readonly software: boolean;
}

async function findAdapter(gpu: GPU): Promise<GPUAdapter> {
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) {
    throw new TomokitError(
      'backend',
      "WebGPU found no GPU: install the card's driver, and on Linux the Vulkan loader (libvulkan1)",
    );
  }
  return adapter;
}

function describe({ info }: GPUAdapter): RegisteredGpu {
  const { vendor, architecture, device, description, isFallbackAdapter } = info;
  const adapter = (device || [vendor, architecture].join(' ')).replaceAll('-', ' ').trim() || 'unnamed GPU';
  const isEmulator = /swiftshader|llvmpipe|lavapipe|\bwarp\b|basic.render/i;
  return {
    adapter,
    software: isFallbackAdapter || isEmulator.test([adapter, architecture, description].join()),
  };
}

/** Registers the backend, for `tf.setBackend('webgpu')`. A later call keeps the device, unless it failed. */
export async function register(options: GpuOptions = {}): Promise<RegisteredGpu> {
  const { allowSoftware = false } = options;
  const gpu = options.gpu ?? (await loadGpu(allowSoftware));
  const adapter = await findAdapter(gpu);
  const found = describe(adapter);
  if (found.software && !allowSoftware) {
    throw new TomokitError('backend', `the only WebGPU adapter, ${found.adapter}, is software: use simd`);
  }
  // Loaded here because importing tfjs's WebGPU backend registers it.
  const { install } = await import('./install.js');
  await install(gpu, adapter, { ...defaultTuning, ...options.tuning });
  return found;
}
