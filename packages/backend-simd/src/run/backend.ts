import { MathBackendCPU } from '@tensorflow/tfjs-backend-cpu';
import * as tf from '@tensorflow/tfjs-core';
import { type Executable, FLOAT_BYTES, Heap, Pool, type Target } from '@tomokit/wasm-emit';
import { Block, Store } from './store.js';

type DataId = tf.TensorInfo['dataId'];

/** malloc gives an array this large its own mapping, so a huge-page hint ends when the array is freed. */
const LARGE_BYTES = 2 ** 25;

/** More would not stay in a core's cache anyway. */
const MOST_OWN_SCRATCH_BYTES = 2 ** 22;

/** Browsers have no quick way to wait for the event loop. */
const whenIdle = globalThis.setImmediate ?? queueMicrotask;

/** A tensor's record in the backend. tfjs's CPU kernels read its `values`, and so wait for them. */
class TensorBlock extends Block {
  /** Rearranged forms of it, by key; `undefined` marks one that was made once and not kept. */
  derived: Map<string, Block | undefined> | undefined;

  constructor(
    private readonly store: Store,
    array: Block['array'],
    readonly dtype: tf.DataType,
    public refCount: number,
  ) {
    super(array?.length ?? 0, array, array ? array instanceof Int32Array : dtype === 'int32');
  }

  get values(): Block['array'] {
    return this.store.read(this);
  }
}

/** tfjs's CPU backend, kept for the rarely used operations, with tensors that can live on the shared heap. */
export class SimdBackend extends MathBackendCPU {
  readonly heap: Heap;
  readonly store: Store;
  readonly executables = new Map<string, { executable: Executable; used: number }>();
  private scratch = new Block(0);

  constructor(threads: number, heapBytes: number, target: Target) {
    super();
    this.heap = new Heap(heapBytes);
    this.store = new Store(new Pool(this.heap, threads, target));
    target.preferLargePages?.(this.heap.buffer, heapBytes);
  }

  /** The thread pool. The SURF descriptor uses it too. */
  get pool(): Pool {
    return this.store.pool;
  }

  /** Changes the number of threads or the target. Existing tensors stay valid. */
  async changePool(threads: number, target: Target): Promise<void> {
    const old = this.pool;
    if (old.threads === threads && old.target === target) return;
    old.wait();
    if (old.target !== target) this.forgetPrograms();
    this.store.pool = new Pool(this.heap, threads, target);
    this.replaceScratch(0);
    await old.stop();
  }

  private forgetPrograms(): void {
    for (const { executable } of this.executables.values()) this.pool.forget(executable);
    this.executables.clear();
  }

  /** Scratch that stays with each thread, so that no core has to take it over from another's cache. */
  ownScratch(threadBytes: number): Block | undefined {
    const bytes = threadBytes * this.pool.threads;
    if (threadBytes > MOST_OWN_SCRATCH_BYTES || bytes > this.heap.capacityBytes / 64) return undefined;
    if (threadBytes > this.threadBytes) this.replaceScratch(threadBytes);
    return this.scratch;
  }

  /** Each thread's share of `ownScratch`. */
  get threadBytes(): number {
    return (this.scratch.length * FLOAT_BYTES) / this.pool.threads;
  }

  private replaceScratch(threadBytes: number): void {
    this.store.release(this.scratch);
    this.scratch = new Block((threadBytes * this.pool.threads) / FLOAT_BYTES);
  }

  private recordOf(dataId: DataId): TensorBlock {
    return this.data.get(dataId) as TensorBlock;
  }

  blockOf({ dataId, dtype, shape }: tf.TensorInfo): Block {
    const block = this.recordOf(dataId);
    // tfjs's `cast` of a bool only relabels the tensor, and its kernels may put any kind of array in one.
    if (block.dtype === dtype && block.isWhole === (dtype === 'int32')) return block;
    return this.recordOf(this.tensorOf(this.store.read(block)!, shape, dtype as 'float32' | 'int32').dataId);
  }

  /** A tensor for a program to fill. */
  emptyTensor(shape: readonly number[], dtype: 'float32' | 'int32' = 'float32'): tf.Tensor {
    const tensor = this.makeOutput(undefined as unknown as Float32Array, [...shape], dtype);
    this.blockOf(tensor).length = tensor.size;
    return tensor;
  }

  tensorOf(values: ArrayLike<number>, shape: readonly number[], dtype?: 'float32' | 'int32'): tf.Tensor {
    const tensor = this.emptyTensor(shape, dtype);
    const block = this.blockOf(tensor);
    this.store.place([block]);
    this.store.write(block, values);
    return tensor;
  }

  /**
   * Calls `use` with a rearranged copy of `source`, such as packed weights. From the second request on, it is
   * cached until `source` is disposed: prediction reuses weights, while training replaces them every step.
   */
  withDerived(source: tf.Tensor, key: string, make: () => Block, use: (block: Block) => void): void {
    key += this.pool.target.name;
    const forms = (this.recordOf(source.dataId).derived ??= new Map<string, Block | undefined>());
    const keep = forms.has(key);
    const block = forms.get(key) ?? make();
    forms.set(key, keep ? block : undefined);
    try {
      use(block);
    } finally {
      if (!keep) this.store.release(block);
    }
  }

  // Heap memory is reused, so no view of it may outlive its tensor: some CPU kernels return one.
  override write(values: tf.backend_util.BackendValues, shape: number[], dtype: tf.DataType): DataId {
    const dataId = {};
    this.move(dataId, this.offHeap(values), shape, dtype, 1);
    return dataId;
  }

  override move(dataId: DataId, values: unknown, _: number[], dtype: tf.DataType, refCount: number): void {
    this.data.set(dataId, new TensorBlock(this.store, values as Block['array'], dtype, refCount));
  }

  /** Values that are still in the queue are read when the caller has launched what else it can. */
  override async read(dataId: DataId): Promise<tf.backend_util.BackendValues> {
    const block = this.recordOf(dataId);
    if (this.pool.isDone(block.ticket) || block.settle) return this.readSync(dataId);
    let values: tf.backend_util.BackendValues | undefined;
    const settle = () => {
      block.settle = undefined;
      return (values ??= this.readSync(dataId));
    };
    block.settle = settle;
    this.incRef(dataId);
    try {
      return await new Promise<void>((later) => whenIdle(later)).then(settle);
    } finally {
      if (this.disposeData(dataId)) tf.engine().removeDataId(dataId, this);
    }
  }

  override async time(work: () => void): Promise<tf.BackendTimingInfo> {
    this.pool.wait();
    return super.time(() => (work(), this.pool.wait()));
  }

  override readSync(dataId: DataId): tf.backend_util.BackendValues {
    const values = super.readSync(dataId);
    return this.offHeap(values);
  }

  private offHeap(values: tf.backend_util.BackendValues): tf.backend_util.BackendValues {
    if (!this.store.isOnHeap(values)) return values;
    const copy = new (values instanceof Int32Array ? Int32Array : Float32Array)(values.length);
    // Most of a large copy's time would go to page faults.
    if (copy.byteLength >= LARGE_BYTES) this.pool.target.preferLargePages?.(copy.buffer, copy.byteLength);
    // `slice` reads shared memory a byte at a time.
    copy.set(values);
    return copy;
  }

  override disposeData(dataId: DataId, force?: boolean): boolean {
    const block = this.data.has(dataId) && this.recordOf(dataId);
    const gone = super.disposeData(dataId, force);
    if (gone && block) {
      this.store.release(block);
      block.derived?.forEach((form) => form && this.store.release(form));
    }
    return gone;
  }

  override dispose(): void {
    this.forgetPrograms();
    void this.pool.stop();
  }
}

export const activeBackend = (): SimdBackend => tf.backend() as SimdBackend;
export const emptyTensor = (shape: readonly number[]): tf.Tensor => activeBackend().emptyTensor(shape);
export const activeTarget = (): Target => activeBackend().pool.target;
