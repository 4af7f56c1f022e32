// The only file that touches the private parts of tfjs's backend, whose version is pinned for that reason.
import * as tf from '@tensorflow/tfjs-core';
import { WebGPUBackend } from '@tensorflow/tfjs-backend-webgpu';
import type { Batching } from '@tomokit/ops3d/kernels';
import { TomokitError } from '@tomokit/volume';
import type { Tuning } from '../tuning.js';
import { BufferPool, USAGE } from './buffer-pool.js';
import { ErrorWatch } from './error-watch.js';
import { identityOf } from './identity.js';
import { Launcher } from './launcher.js';

type DataId = object;
type Values = tf.backend_util.BackendValues;

interface Private {
  bufferManager: BufferPool;
  commandEncoder: GPUCommandEncoder;
  computePassEncoder: GPUComputePassEncoder | null;
  commandQueueOwnedIds: WeakSet<DataId>;
  dispatchCountInPass: number;
  disposed: boolean;
  activeTimers?: { name: string; query: Promise<number> }[];
  supportTimestampQuery: boolean;
  querySet: GPUQuerySet | null;
}

const DISPATCHES_A_BATCH = 16;
const MOST_PLANS = 4096;
const MAP_READ = 1;

export class GpuBackend extends WebGPUBackend implements Batching {
  readonly launcher: Launcher;
  /** The size of the largest tensor that the device can hold. */
  readonly mostBytes: number;
  /** For one workgroup. */
  readonly limits: { readonly threads: number; readonly workgroupBytes: number };
  private readonly stock = this as unknown as Private;
  private readonly pool: BufferPool;
  private readonly errors: ErrorWatch;
  private readonly onDevice = new Set<DataId>();
  private readonly derivedForms = new Map<DataId, Map<string, tf.Tensor | undefined>>();
  private plans: { tuning?: Tuning; byKey: Map<string, unknown> } = { byKey: new Map() };

  constructor(
    /** Kept because Dawn shuts down once this object is garbage-collected. */
    readonly gpu: GPU,
    device: GPUDevice,
    info: GPUAdapterInfo,
    public tuning: Tuning,
  ) {
    super(device, info);
    const { limits } = device;
    const { maxBufferSize, maxStorageBufferBindingSize } = limits;
    this.limits = {
      threads: Math.min(limits.maxComputeWorkgroupSizeX, limits.maxComputeInvocationsPerWorkgroup),
      workgroupBytes: limits.maxComputeWorkgroupStorageSize,
    };
    this.mostBytes = 256 * Math.floor(Math.min(maxBufferSize, maxStorageBufferBindingSize) / 256);
    this.errors = new ErrorWatch(device);
    this.pool = this.stock.bufferManager = new BufferPool(device, this.mostBytes);
    this.launcher = new Launcher(device, DISPATCHES_A_BATCH);
  }

  get preferredValues(): number {
    return Math.min(this.tuning.workspaceBytes, this.mostBytes) / 8;
  }

  get isUsable(): boolean {
    return !this.errors.failure && !this.stock.disposed;
  }

  /** Memoises a search for a plan until the tuning changes, since a search takes longer than a dispatch. */
  planned<Plan>(key: string, search: () => Plan): Plan {
    if (this.plans.tuning !== this.tuning || this.plans.byKey.size > MOST_PLANS) {
      this.plans = { tuning: this.tuning, byKey: new Map() };
    }
    const { byKey } = this.plans;
    if (!byKey.has(key)) byKey.set(key, search());
    return byKey.get(key) as Plan;
  }

  bufferOf({ dataId, shape }: tf.Tensor, asFloats: boolean): GPUBuffer {
    const { dtype } = this.tensorMap.get(dataId);
    // Other backends' `cast` to float32 only relabels a tensor, whose data may still be integers.
    if (asFloats && dtype !== 'float32')
      return this.bufferOf(tf.cast(new tf.Tensor(shape, dtype, dataId, -1), 'float32'), true);
    this.uploadToGPU(dataId);
    return this.tensorMap.get(dataId).resource as GPUBuffer;
  }

  /** The value of a scalar that has not gone to the device. */
  hostScalar({ dataId, rank }: tf.Tensor): number | undefined {
    return rank === 0 ? (this.tensorMap.get(dataId).values?.[0] as number | undefined) : undefined;
  }

  /**
   * A tensor derived from `sources`, such as a transformed filter. From the second request on, it is cached
   * until `sources[0]` is disposed.
   */
  derived(
    sources: readonly tf.Tensor[],
    name: string,
    shape: number[],
    fill: (form: tf.Tensor) => void,
  ): tf.Tensor {
    const key = [name, shape, sources.map(({ dataId }) => identityOf(dataId))].join(' ');
    const forms = this.derivedForms.get(sources[0].dataId) ?? new Map<string, tf.Tensor | undefined>();
    const kept = forms.get(key);
    if (kept) return kept;
    const keep = forms.has(key);
    // A cached tensor is hidden from tfjs's engine, which would count it as one of the caller's.
    const form = keep
      ? new tf.Tensor(shape, 'float32', this.makeTensorInfo(shape, 'float32').dataId, -1)
      : emptyTensor(shape);
    this.derivedForms.set(sources[0].dataId, forms.set(key, keep ? form : undefined));
    fill(form);
    return form;
  }

  /** Adds one dispatch to the pass that tfjs's own kernels use too. */
  record(name: string, dispatch: (pass: GPUComputePassEncoder) => void): void {
    const { stock } = this;
    this.ensureCommandEncoderReady();
    if (stock.activeTimers && stock.supportTimestampQuery) {
      this.endComputePassEncoder();
      const querySet = (stock.querySet ??= this.device.createQuerySet({ type: 'timestamp', count: 2 }));
      const timestampWrites = { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 };
      const pass = stock.commandEncoder.beginComputePass({ timestampWrites });
      dispatch(pass);
      pass.end();
      stock.activeTimers.push({ name, query: this.getQueryTime() });
      return;
    }
    dispatch((stock.computePassEncoder ??= stock.commandEncoder.beginComputePass()));
    if (++stock.dispatchCountInPass >= DISPATCHES_A_BATCH) this.submitQueue();
  }

  override submitQueue(): void {
    this.endComputePassEncoder();
    this.launcher.sendArguments();
    super.submitQueue();
    if (this.pool.endBatch()) this.launcher.forgetBuffers();
  }

  override uploadToGPU(dataId: DataId): void {
    const data = this.tensorMap.get(dataId);
    if (data.resource) return;
    const bytes = 4 * tf.util.sizeFromShape(data.shape);
    if (bytes > this.mostBytes) {
      throw new TomokitError(
        'too-large',
        `a tensor of [${data.shape.join(', ')}] is past this GPU's limit of ${Math.round(this.mostBytes / 2 ** 20)} MiB: use a smaller batch or scan, or the simd backend`,
      );
    }
    this.onDevice.add(dataId);
    if (!data.values) return void (data.resource = this.pool.acquireBuffer(bytes, USAGE.tensor));
    const Words = data.dtype === 'float32' ? Float32Array : Int32Array;
    const values = data.values as tf.TypedArray;
    // Dawn takes no shared memory.
    const isReady = values instanceof Words && values.buffer instanceof ArrayBuffer;
    data.resource = this.pool.acquireSettled(bytes);
    this.queue.writeBuffer(data.resource, 0, isReady ? values : new Words(values));
    Object.assign(data, { values: null });
  }

  /** Unlike tfjs's `read`, this allows the tensor to be disposed while it waits, and reports GPU errors. */
  override async read(dataId: DataId): Promise<Values> {
    const data = this.tensorMap.get(dataId);
    if (data.values || data.dtype === 'complex64') return super.read(dataId);
    const bytes = 4 * tf.util.sizeFromShape(data.shape);
    const staging = this.pool.acquireBuffer(bytes, USAGE.readBack);
    this.uploadToGPU(dataId);
    this.ensureCommandEncoderReady();
    this.endComputePassEncoder();
    this.stock.commandEncoder.copyBufferToBuffer(data.resource as GPUBuffer, 0, staging, 0, bytes);
    this.submitQueue();
    const [checked, mapped] = await Promise.allSettled([this.errors.check(), staging.mapAsync(MAP_READ)]);
    for (const outcome of [checked, mapped]) {
      if (outcome.status === 'fulfilled') continue;
      throw this.errors.fail(`was lost (${(outcome.reason as Error).message})`, outcome.reason);
    }
    const copy = staging.getMappedRange(0, bytes).slice(0);
    staging.unmap();
    this.pool.releaseBuffer(staging);
    if (data.dtype === 'float32') return (data.values = new Float32Array(copy));
    return (data.values =
      data.dtype === 'int32' ? new Int32Array(copy) : new Uint8Array(new Int32Array(copy)));
  }

  /** Leaves every tensor's values in main memory, from where tfjs can move them to another backend. */
  async readAll(): Promise<void> {
    for (const dataId of this.onDevice) {
      // A lost device must not prevent the switch. Its tensors fail when they are used.
      if (tf.engine().state.tensorInfo.has(dataId)) await this.read(dataId).catch(() => undefined);
    }
  }

  override readSync(dataId: DataId): Values {
    const data = this.tensorMap.get(dataId);
    if (data.values || !data.resource) return super.readSync(dataId);
    // tfjs would read through a canvas, which Node lacks and which can crash a browser's GPU process.
    throw new TomokitError(
      'unsupported',
      'this tensor is on the GPU: `await tensor.data()` before reading it at once or using it on another backend',
    );
  }

  override disposeData(dataId: DataId, force?: boolean): boolean {
    // Commands run in order, so the next may reuse the buffer at once.
    this.stock.commandQueueOwnedIds.delete(dataId);
    const gone = super.disposeData(dataId, force);
    if (gone) {
      this.onDevice.delete(dataId);
      for (const form of this.derivedForms.get(dataId)?.values() ?? [])
        if (form) this.disposeData(form.dataId);
      this.derivedForms.delete(dataId);
    }
    return gone;
  }
}

export const activeBackend = (): GpuBackend => tf.backend() as GpuBackend;

export function emptyTensor(shape: readonly number[]): tf.Tensor {
  const backend = activeBackend();
  const values = shape.includes(0) ? new Float32Array(0) : undefined;
  return tf.engine().makeTensorFromTensorInfo(backend.makeTensorInfo([...shape], 'float32', values), backend);
}
