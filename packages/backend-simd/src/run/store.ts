import { TomokitError, isTomokitError } from '@tomokit/volume';
import { FLOAT_BYTES, type Pool } from '@tomokit/wasm-emit';

type Values = Float32Array | Int32Array;

/** Values that a program reads or writes. A tensor's record in the backend is one. */
export class Block {
  /** Where it is on the heap, or 0. */
  address = 0;
  /** The pool's ticket for its last use. Until that is done, its values may be unwritten. */
  ticket = 0;
  /** Orders the blocks by their last use. */
  used = 0;
  /** Finishes a read that has been put off. It must run before the block's next use, which may be a write. */
  settle: (() => void) | undefined;

  /** `array` holds the values while they are off the heap. Without it, a program is to fill the block. */
  constructor(
    public length: number,
    public array?: Values,
    public isWhole = array instanceof Int32Array,
  ) {}
}

export function asBackendError(cause: unknown): Error {
  return isTomokitError(cause)
    ? cause
    : new TomokitError('backend', `simd failed: ${(cause as Error).message}`, { cause });
}

/**
 * Keeps the blocks in use on the heap. WebAssembly addresses stop at 4 GiB, so when the heap is full the
 * blocks unused for longest move out to ordinary arrays, and return when a program needs them.
 */
export class Store {
  private readonly placed = new Set<Block>();
  private readonly heapBuffers = new WeakSet<ArrayBufferLike>();
  private clock = 0;

  constructor(public pool: Pool) {}

  isOnHeap(values: unknown): values is Values {
    // Asking a small array for its buffer would make the engine allocate one.
    return ArrayBuffer.isView(values) && values.byteOffset > 0 && this.heapBuffers.has(values.buffer);
  }

  /** Brings all of `blocks` onto the heap together. */
  place(blocks: readonly Block[]): void {
    for (const block of blocks) block.settle?.();
    this.clock++;
    for (const block of blocks) block.used = this.clock;
    const tryToPlace = () => blocks.every((block) => block.address || this.moveIn(block));
    if (tryToPlace()) return;
    // The blocks already on the heap may be fragmenting it, so evict them all and try again.
    for (const block of [...this.placed]) this.moveOut(block);
    if (tryToPlace()) return;
    const mib = (bytes: number): number => Math.ceil(bytes / 2 ** 20);
    const needed = [...new Set(blocks)].reduce((sum, { length }) => sum + length * FLOAT_BYTES, 0);
    throw new TomokitError(
      'too-large',
      `one operation needs ${mib(needed)} MiB at once, and the simd backend has ${mib(this.pool.heap.capacityBytes)}: use a smaller batch or volume`,
    );
  }

  /** Writes `values` to a block that is on the heap, after the launches so far. */
  write(block: Block, values: ArrayLike<number>): void {
    this.viewAt(this.pool.stage(block.address, block.length * FLOAT_BYTES), block).set(values);
    block.ticket = this.pool.ticket;
  }

  /** A block's values, once they are computed. It may be a view of the heap. */
  read(block: Block): Values | undefined {
    if (!block.address) return block.array;
    try {
      this.pool.wait(block.ticket);
    } catch (cause) {
      throw asBackendError(cause);
    }
    this.heapBuffers.add(this.pool.heap.buffer);
    return this.viewAt(block.address, block);
  }

  /** Queued launches may still use its memory. They come before those of its next owner. */
  release(block: Block): void {
    if (!this.placed.delete(block)) return;
    this.pool.heap.free(block.address, block.length * FLOAT_BYTES);
    block.address = 0;
  }

  private viewAt(address: number, { isWhole, length }: Block): Values {
    return new (isWhole ? Int32Array : Float32Array)(this.pool.heap.buffer, address, length);
  }

  private moveIn(block: Block): boolean {
    const allocate = () => (block.address = this.pool.heap.allocate(block.length * FLOAT_BYTES) ?? 0);
    if (!allocate()) {
      for (const oldest of [...this.placed].sort((a, b) => a.used - b.used)) {
        if (oldest.used === this.clock) return false;
        this.moveOut(oldest);
        if (allocate()) break;
      }
      if (!block.address) return false;
    }
    this.placed.add(block);
    if (block.array) this.write(block, block.array);
    block.array = undefined;
    return true;
  }

  private moveOut(block: Block): void {
    block.array = this.read(block)!.slice();
    this.release(block);
  }
}
