import * as tf from '@tensorflow/tfjs-core';
import {
  accelerate,
  decode,
  mix,
  registerStridedRearranging,
  resample,
  sample,
  sampleGradient,
  upload,
} from '@tomokit/ops3d/kernels';
import type { Target } from '@tomokit/wasm-emit';
import { registerArithmetic } from './kernels/arithmetic.js';
import { registerConvolutions } from './kernels/convolutions.js';
import { registerPooling } from './kernels/pooling.js';
import { registerProducts } from './kernels/products.js';
import { BACKEND_NAME, engine } from './kernels/stock.js';
import { decodeFused } from './programs/decode.js';
import { mixRows } from './programs/mix.js';
import { sampleAtPositions, sampleThroughAffine, splatAtPositions } from './programs/trilinear.js';
import { SimdBackend, activeBackend } from './run/backend.js';

function registerKernels(): void {
  tf.copyRegisteredKernels('cpu', BACKEND_NAME);
  registerArithmetic();
  // What is registered later is tried first.
  registerPooling();
  registerStridedRearranging(engine);
  registerProducts();
  registerConvolutions();
  accelerate(mix, BACKEND_NAME, mixRows);
  accelerate(decode, BACKEND_NAME, decodeFused);
  accelerate(sample, BACKEND_NAME, sampleAtPositions);
  accelerate(sampleGradient, BACKEND_NAME, splatAtPositions);
  accelerate(resample, BACKEND_NAME, sampleThroughAffine);
  accelerate(upload, BACKEND_NAME, ({ values, shape }) => activeBackend().tensorOf(values, shape));
}

/** Above tfjs's own CPU and wasm backends. */
const PRIORITY = 3;

export async function install(threads: number, heapBytes: number, target: Target): Promise<void> {
  if (tf.getKernelsForBackend(BACKEND_NAME).length === 0) registerKernels();
  if (!tf.findBackendFactory(BACKEND_NAME)) {
    const created = new SimdBackend(threads, heapBytes, target);
    tf.registerBackend(BACKEND_NAME, () => created, PRIORITY);
  }
  const backend = tf.findBackend(BACKEND_NAME) as SimdBackend;
  await backend.changePool(threads, target);
  await backend.pool.ready();
}
