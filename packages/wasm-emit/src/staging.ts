// Queued jobs may still use memory that the caller wants to write. So the bytes wait here, each block behind a
// cache line that holds its address and length, and are delivered when their job's turn comes.
import { loop, repeat, when } from './control.js';
import { CACHE_LINE_BYTES, type Heap, STAGING_ADDRESS, STAGING_BYTES, roundUp } from './heap.js';
import { Int } from './int.js';
import { vectorLanes } from './record.js';
import { FLOAT_BYTES, Vec } from './vec.js';

/** Emits the delivery of the blocks that are staged between its first two parameters. */
export function emitDelivery(): void {
  const [at, end] = [new Int(0), new Int(1)];
  when(at.below(end), () =>
    repeat(() => {
      const [to, bytes] = [Int.load(at), Int.load(at, 4)];
      const copy = (offset: Int) => Vec.load(at.add(offset), CACHE_LINE_BYTES).store(to.add(offset));
      loop(bytes, copy, vectorLanes() * FLOAT_BYTES);
      at.set(at.add(bytes).add(CACHE_LINE_BYTES));
      return at.below(end);
    }),
  );
}

export class Staging {
  /** The heap up to the end of the staging area. */
  readonly words: Int32Array;
  private first = STAGING_ADDRESS;
  private end = STAGING_ADDRESS;

  constructor(heap: Heap) {
    this.words = new Int32Array(heap.buffer, 0, (STAGING_ADDRESS + STAGING_BYTES) / 4);
  }

  /** Whether blocks are waiting for a job. */
  get hasBlocks(): boolean {
    return this.end > this.first;
  }

  /** The address at which to write `bytes` that are meant for `to`, or undefined if there is no room. */
  add(to: number, bytes: number): number | undefined {
    const [at, padded] = [this.end + CACHE_LINE_BYTES, roundUp(bytes, CACHE_LINE_BYTES)];
    if (at + padded > STAGING_ADDRESS + STAGING_BYTES) return undefined;
    this.words[this.end / 4] = to;
    this.words[this.end / 4 + 1] = padded;
    this.end = at + padded;
    return at;
  }

  /** The start and end of the waiting blocks, which now belong to a job. */
  take(): [number, number] {
    return [this.first, (this.first = this.end)];
  }

  /** Call it only when all blocks have been delivered. */
  clear(): void {
    this.first = this.end = STAGING_ADDRESS;
  }
}
