/** The values of `GPUBufferUsage`, a global that Node lacks until Dawn has loaded. */
export const USAGE = { tensor: 0x80 | 0x4 | 0x8, uniform: 0x40 | 0x8, readBack: 0x1 | 0x8 };

interface PooledBuffer extends GPUBuffer {
  readonly id: number;
  /** Copies of `size` and `usage`, which are slow to read from a native object. */
  readonly bytes: number;
  readonly kind: number;
  /** The batch of commands that may last have used it. */
  lastBatch: number;
}

/** Rounds a size up to one of four steps per power of two, so that similar sizes share buffers. */
function sizeClass(bytes: number): number {
  const step = Math.max(256, 2 ** (Math.floor(Math.log2(bytes)) - 2));
  return Math.max(1, Math.ceil(bytes / step)) * step;
}

const SPARE_SHARE = 0.5;
const SPARE_BYTES = 2 ** 26;

/** Stands in for tfjs's buffer manager, which keeps a buffer of every size that it has seen. */
export class BufferPool {
  numBytesUsed = 0;
  numBytesAllocated = 0;
  private peakBytes = 0;
  private batch = 0;
  private lastId = 0;
  private readonly shelves = new Map<number, PooledBuffer[]>();
  /** Oldest first. */
  private readonly idle = new Set<PooledBuffer>();
  private doomed: PooledBuffer[] = [];

  constructor(
    private readonly device: GPUDevice,
    private readonly mostBytes: number,
  ) {}

  acquireBuffer(bytes: number, usage: number): PooledBuffer {
    return this.acquire(bytes, usage, Infinity);
  }

  /** A buffer that no unsubmitted command uses. `writeBuffer` needs one, as it runs ahead of them. */
  acquireSettled(bytes: number): PooledBuffer {
    return this.acquire(bytes, USAGE.tensor, this.batch);
  }

  releaseBuffer(buffer: PooledBuffer): void {
    buffer.lastBatch = this.batch;
    this.numBytesUsed -= buffer.bytes;
    // A fixed order gives each step the same buffers as the last, so that their bind groups are found again.
    const shelf = this.shelf(buffer.bytes, buffer.kind);
    shelf.splice(shelf.findLastIndex(({ id }) => id > buffer.id) + 1, 0, buffer);
    this.idle.add(buffer);
  }

  /** Call after each submission. It tells whether buffers were destroyed. */
  endBatch(): boolean {
    this.batch++;
    const { doomed } = this;
    this.doomed = [];
    for (const buffer of doomed) buffer.destroy();
    return doomed.length > 0;
  }

  dispose(): void {
    this.device.destroy();
  }

  private shelf(bytes: number, usage: number): PooledBuffer[] {
    const key = 1024 * bytes + usage;
    if (!this.shelves.has(key)) this.shelves.set(key, []);
    return this.shelves.get(key)!;
  }

  private acquire(bytes: number, usage: number, beforeBatch: number): PooledBuffer {
    const least = sizeClass(bytes);
    let buffer: PooledBuffer | undefined;
    for (let size = least; !buffer && size < 2 * least; size = sizeClass(size + 1)) {
      const shelf = this.shelf(Math.min(size, this.mostBytes), usage);
      const place = shelf.findLastIndex(({ lastBatch }) => lastBatch < beforeBatch);
      if (place >= 0) [buffer] = shelf.splice(place, 1);
    }
    buffer ??= this.create(Math.min(least, this.mostBytes), usage);
    this.idle.delete(buffer);
    this.numBytesUsed += buffer.bytes;
    this.peakBytes = Math.max(this.peakBytes, this.numBytesUsed);
    return buffer;
  }

  private create(bytes: number, usage: number): PooledBuffer {
    this.numBytesAllocated += bytes;
    const budget = (1 + SPARE_SHARE) * Math.max(this.peakBytes, this.numBytesUsed + bytes) + SPARE_BYTES;
    for (const oldest of this.idle) {
      if (this.numBytesAllocated <= budget) break;
      const shelf = this.shelf(oldest.bytes, oldest.kind);
      shelf.splice(shelf.indexOf(oldest), 1);
      this.idle.delete(oldest);
      this.numBytesAllocated -= oldest.bytes;
      this.doomed.push(oldest);
    }
    const buffer = this.device.createBuffer({ size: bytes, usage });
    return Object.assign(buffer, { id: ++this.lastId, bytes, kind: usage, lastBatch: 0 });
  }
}
