import * as tf from '@tensorflow/tfjs-core';
import { register } from '@tomokit/backend-gpu';

export async function loadWebgpu(
  threads: number,
  allowSoftware: boolean,
): Promise<{ threads: number; device: string; software: boolean }> {
  const { adapter, software } = await register({ allowSoftware });
  // Packages that start threads of their own keep to the backend's number.
  Object.assign(tf.findBackend('webgpu'), { threads });
  return { threads, device: adapter, software };
}

/**
 * tfjs moves a tensor to another backend in the middle of an operation, where it cannot wait for the GPU.
 * So each one is read before a switch, which leaves its values in main memory.
 */
export async function fetchTensorsFromGpu(): Promise<void> {
  await (tf.engine().registry.webgpu as { readAll?(): Promise<void> } | undefined)?.readAll?.();
}
