import { TomokitError } from '@tomokit/volume';
import { FLOAT_BYTES, type Heap } from '@tomokit/wasm-emit';

/** Values that a program reads or writes. A tensor's record in the backend is one. */
export interface Block {
  /** A view of the heap while the block is there, else an ordinary array; absent until first written. */
  values?: Float32Array | Int32Array;
  /** For a block without values yet. */
  length?: number;
  dtype?: string;
}

const lengthOf = (block: Block): number => block.values?.length ?? block.length!;

/**
 * Keeps the blocks in use on the heap. WebAssembly addresses stop at 4 GiB, so when the heap is full the
 * blocks unused for longest move out to ordinary arrays, and return when a program needs them.
 */
export class Store {
  /** Least recently used first. */
  private readonly addresses = new Map<Block, number>();
  private readonly heapBuffers = new WeakSet<ArrayBufferLike>();

  constructor(private readonly heap: Heap) {}

  isOnHeap(values: unknown): values is Float32Array | Int32Array {
    return ArrayBuffer.isView(values) && this.heapBuffers.has(values.buffer);
  }

  /** Brings all of `blocks` onto the heap together, and returns their addresses. */
  place(blocks: readonly Block[]): number[] {
    if (!this.tryToPlace(blocks)) {
      // The blocks already on the heap may be fragmenting it, so evict them all and try again.
      for (const block of [...this.addresses.keys()]) this.moveOut(block);
      if (!this.tryToPlace(blocks)) {
        const mib = (bytes: number): number => Math.ceil(bytes / 2 ** 20);
        const needed = [...new Set(blocks)].reduce((sum, block) => sum + lengthOf(block) * FLOAT_BYTES, 0);
        throw new TomokitError(
          'too-large',
          `one operation needs ${mib(needed)} MiB at once, and the simd backend has ${mib(this.heap.capacityBytes)}: use a smaller batch or volume`,
        );
      }
    }
    return blocks.map((block) => this.addresses.get(block)!);
  }

  release(block: Block): void {
    const address = this.addresses.get(block);
    if (address === undefined) return;
    this.heap.free(address, lengthOf(block) * FLOAT_BYTES);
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
    const length = lengthOf(block);
    let address = this.heap.allocate(length * FLOAT_BYTES);
    for (const oldest of this.addresses.keys()) {
      if (address !== undefined) break;
      if (needed.includes(oldest)) continue;
      this.moveOut(oldest);
      address = this.heap.allocate(length * FLOAT_BYTES);
    }
    if (address === undefined) return undefined;

    const { buffer } = this.heap;
    this.heapBuffers.add(buffer);
    const view = new (
      (block.values ? block.values instanceof Int32Array : block.dtype === 'int32')
        ? Int32Array
        : Float32Array
    )(buffer, address, length);
    if (block.values) view.set(block.values);
    block.values = view;
    return address;
  }

  private moveOut(block: Block): void {
    block.values = block.values!.slice();
    this.release(block);
  }
}
