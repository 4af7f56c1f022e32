import * as tf from '@tensorflow/tfjs-core';
import { register } from '@tomokit/backend-gpu';

type DataId = tf.TensorInfo['dataId'];

/** tfjs cannot list the data that a backend holds. */
const heldBy = new WeakMap<tf.KernelBackend, Set<DataId>>();

function trackData(backend: tf.KernelBackend): void {
  const held = new Set<DataId>();
  heldBy.set(backend, held);
  const write = backend.write.bind(backend);
  const move = backend.move.bind(backend);
  const dispose = backend.disposeData.bind(backend);
  backend.write = (...data) => {
    const dataId = write(...data);
    held.add(dataId);
    return dataId;
  };
  backend.move = (dataId, ...data) => {
    move(dataId, ...data);
    held.add(dataId);
  };
  backend.disposeData = (dataId, force) => {
    const gone = dispose(dataId, force);
    if (gone) held.delete(dataId);
    return gone;
  };
}

export async function loadWebgpu(
  threads: number,
  allowSoftware: boolean,
): Promise<{ threads: number; device: string; software: boolean }> {
  const { adapter, software } = await register({ allowSoftware });
  // Packages that start threads of their own keep to the backend's number.
  const backend = Object.assign(tf.findBackend('webgpu'), { threads });
  if (!heldBy.has(backend)) trackData(backend);
  return { threads, device: adapter, software };
}

/**
 * tfjs moves a tensor to another backend in the middle of an operation, where it cannot wait for the GPU.
 * So each one is read before a switch, which leaves its values in main memory.
 */
export async function fetchTensorsFromGpu(): Promise<void> {
  const engine = tf.engine();
  const backend = engine.registry.webgpu;
  for (const dataId of heldBy.get(backend) ?? []) {
    // A lost device must not prevent the switch. Its tensors fail when they are used.
    if (engine.state.tensorInfo.has(dataId)) await backend.read(dataId).catch(() => {});
  }
}
