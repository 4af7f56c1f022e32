import { TomokitError, isTomokitError } from '@tomokit/volume';
import { FLOAT_BYTES, type Pool } from '@tomokit/wasm-emit';

/** Values that a program reads or writes. A tensor's record in the backend is one. */
export interface Block {
  /** A view of the heap while the block is there, else an ordinary array; absent until first written. */
  array?: Float32Array | Int32Array;
  /** For a block without values yet. */
  length?: number;
  dtype?: string;
  /** The pool's ticket for its last use. Until that is done, `array` may be unwritten. */
  ticket?: number;
  /** Finishes a read that has been put off. It must run before the block's next use, which may be a write. */
  settle?: () => void;
}

const lengthOf = (block: Block): number => block.array?.length ?? block.length!;

export function asBackendError(work: () => void): void {
  try {
    work();
  } catch (cause) {
    throw isTomokitError(cause)
      ? cause
      : new TomokitError('backend', `simd failed: ${(cause as Error).message}`, { cause });
  }
}

/**
 * Keeps the blocks in use on the heap. WebAssembly addresses stop at 4 GiB, so when the heap is full the
 * blocks unused for longest move out to ordinary arrays, and return when a program needs them.
 */
export class Store {
  /** Least recently used first. */
  private readonly addresses = new Map<Block, number>();
  private readonly heapBuffers = new WeakSet<ArrayBufferLike>();

  constructor(public pool: Pool) {}

  isOnHeap(values: unknown): values is Float32Array | Int32Array {
    return ArrayBuffer.isView(values) && this.heapBuffers.has(values.buffer);
  }

  /** Brings all of `blocks` onto the heap together, and returns their addresses. */
  place(blocks: readonly Block[]): number[] {
    for (const block of blocks) block.settle?.();
    if (!this.tryToPlace(blocks)) {
      // The blocks already on the heap may be fragmenting it, so evict them all and try again.
      for (const block of [...this.addresses.keys()]) this.moveOut(block);
      if (!this.tryToPlace(blocks)) {
        const mib = (bytes: number): number => Math.ceil(bytes / 2 ** 20);
        const needed = [...new Set(blocks)].reduce((sum, block) => sum + lengthOf(block) * FLOAT_BYTES, 0);
        throw new TomokitError(
          'too-large',
          `one operation needs ${mib(needed)} MiB at once, and the simd backend has ${mib(this.pool.heap.capacityBytes)}: use a smaller batch or volume`,
        );
      }
    }
    return blocks.map((block) => this.addresses.get(block)!);
  }

  /** Writes `values` to a block that is on the heap, after the launches so far. */
  write(block: Block, values: ArrayLike<number>): void {
    const { buffer, byteOffset, byteLength, length } = block.array!;
    const address = this.pool.stage(byteOffset, byteLength);
    const Values = block.array instanceof Int32Array ? Int32Array : Float32Array;
    (address === byteOffset ? block.array! : new Values(buffer as ArrayBuffer, address, length)).set(values);
    block.ticket = this.pool.ticket;
  }

  /** A block's values, once they are computed. */
  read(block: Block): Block['array'] {
    if (block.ticket !== undefined) asBackendError(() => this.pool.wait(block.ticket));
    return block.array;
  }

  /** Queued launches may still use its memory. They come before those of its next owner. */
  release(block: Block): void {
    const address = this.addresses.get(block);
    if (address === undefined) return;
    this.pool.heap.free(address, lengthOf(block) * FLOAT_BYTES);
    this.addresses.delete(block);
  }

  private tryToPlace(blocks: readonly Block[]): boolean {
    for (const block of blocks) {
      const address = this.addresses.get(block) ?? this.moveIn(block, blocks);
      if (address === undefined) return false;
      this.addresses.delete(block);
      this.addresses.set(block, address);
    }
    return true;
  }

  private moveIn(block: Block, needed: readonly Block[]): number | undefined {
    const [{ heap }, length] = [this.pool, lengthOf(block)];
    let address = heap.allocate(length * FLOAT_BYTES);
    for (const oldest of this.addresses.keys()) {
      if (address !== undefined) break;
      if (needed.includes(oldest)) continue;
      this.moveOut(oldest);
      address = heap.allocate(length * FLOAT_BYTES);
    }
    if (address === undefined) return undefined;

    const [{ buffer }, values] = [heap, block.array];
    this.heapBuffers.add(buffer);
    const isWhole = values ? values instanceof Int32Array : block.dtype === 'int32';
    block.array = new (isWhole ? Int32Array : Float32Array)(buffer, address, length);
    if (values) this.write(block, values);
    return address;
  }

  private moveOut(block: Block): void {
    block.array = this.read(block)!.slice();
    this.release(block);
  }
}
