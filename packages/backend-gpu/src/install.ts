import * as tf from '@tensorflow/tfjs-core';
import * as kernels from '@tomokit/ops3d/kernels';
import { registerCast } from './kernels/cast.js';
import { registerConvolutions } from './kernels/convolutions.js';
import { convolvePhasesAsOne } from './kernels/phases.js';
import { registerProducts } from './kernels/products.js';
import { BACKEND_NAME, registerStrided } from './kernels/strided.js';
import { decodeFused } from './programs/decode.js';
import { mixRows } from './programs/mix.js';
import { runStencil } from './programs/stencil.js';
import { sampleAtPositions, sampleThroughAffine, splatAtPositions } from './programs/trilinear.js';
import { GpuBackend } from './run/backend.js';
import type { Tuning } from './tuning.js';

function registerKernels(): void {
  registerStrided();
  registerCast();
  registerProducts();
  registerConvolutions();
  kernels.accelerate(kernels.evaluateStencil, BACKEND_NAME, runStencil);
  kernels.accelerate(kernels.convolvePhases, BACKEND_NAME, convolvePhasesAsOne);
  kernels.accelerate(kernels.decode, BACKEND_NAME, decodeFused);
  kernels.accelerate(kernels.mix, BACKEND_NAME, mixRows);
  kernels.accelerate(kernels.sample, BACKEND_NAME, sampleAtPositions);
  kernels.accelerate(kernels.sampleGradient, BACKEND_NAME, splatAtPositions);
  kernels.accelerate(kernels.resample, BACKEND_NAME, sampleThroughAffine);
}

const raisedLimits = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
] as const;

/** Sets `navigator.gpu` for tfjs's constructor only. If it stayed, other libraries would assume a browser. */
function withNavigator<Result>(gpu: GPU, work: () => Result): Result {
  const original = Object.getOwnPropertyDescriptor(globalThis, 'navigator');
  Object.defineProperty(globalThis, 'navigator', { value: { gpu }, configurable: true });
  try {
    return work();
  } finally {
    if (original) Object.defineProperty(globalThis, 'navigator', original);
    else Reflect.deleteProperty(globalThis, 'navigator');
  }
}

/** Below simd, so that tfjs never takes a software adapter by itself. */
const PRIORITY = 0;

let installed: GpuBackend | undefined;

export async function install(gpu: GPU, adapter: GPUAdapter, tuning: Tuning): Promise<void> {
  if (!tf.getKernel(kernels.mix.kernelName, BACKEND_NAME)) registerKernels();
  if (installed?.gpu !== gpu || !installed.isUsable) {
    const device = await adapter.requestDevice({
      requiredFeatures: adapter.features.has('timestamp-query') ? ['timestamp-query'] : [],
      requiredLimits: Object.fromEntries(raisedLimits.map((name) => [name, adapter.limits[name]])),
    });
    const backend = withNavigator(gpu, () => new GpuBackend(gpu, device, adapter.info, tuning));
    if (tf.findBackendFactory(BACKEND_NAME)) tf.removeBackend(BACKEND_NAME);
    tf.registerBackend(BACKEND_NAME, () => backend, PRIORITY);
    installed = backend;
  }
  installed.tuning = tuning;
}
