import { MOST_PAGES, PAGE_BYTES } from './binary.js';

/** The zero bytes at the start of a heap. An address that is masked to 0 therefore reads zero padding. */
export const ZERO_BYTES = PAGE_BYTES / 2;
/** The rest of its first page is for a program's arguments. */
export const ARGUMENTS_ADDRESS = PAGE_BYTES / 2;

/** After that page comes the room where bytes wait for a queued job. */
export const STAGING_ADDRESS = PAGE_BYTES;
export const STAGING_BYTES = 2 ** 23;
const FIRST_ADDRESS = STAGING_ADDRESS + STAGING_BYTES;

/** The size of a cache line. Every allocation is aligned to it. */
export const CACHE_LINE_BYTES = 64;
/** The largest heap that 32-bit addresses allow: nearly 4 GiB. */
export const MOST_HEAP_BYTES = (MOST_PAGES - 1) * PAGE_BYTES - FIRST_ADDRESS;

/** Rounds `value` up to a multiple of `multiple`. */
export const roundUp = (value: number, multiple: number): number => Math.ceil(value / multiple) * multiple;

/** The slack absorbs loads past a block's end, and keeps equal blocks off the same cache sets. */
const footprint = (bytes: number): number => roundUp(bytes, CACHE_LINE_BYTES) + 3 * CACHE_LINE_BYTES;

/** A first-fit allocator over the memory that all threads share. */
export class Heap {
  readonly memory = new WebAssembly.Memory({
    initial: FIRST_ADDRESS / PAGE_BYTES,
    maximum: MOST_PAGES,
    shared: true,
  });
  /** A cached `memory.buffer`, whose getter is slow. */
  buffer = this.memory.buffer;
  private readonly gaps: { start: number; end: number }[];

  constructor(readonly capacityBytes = MOST_HEAP_BYTES) {
    this.gaps = [{ start: FIRST_ADDRESS, end: FIRST_ADDRESS + capacityBytes }];
  }

  /** Allocates uninitialised memory and returns its address, or undefined if no gap is large enough. */
  allocate(bytes: number): number | undefined {
    const size = footprint(bytes);
    const index = this.gaps.findIndex(({ start, end }) => end - start >= size);
    if (index < 0) return undefined;
    const gap = this.gaps[index];
    const address = gap.start;
    const missingPages = Math.ceil((address + size - this.buffer.byteLength) / PAGE_BYTES);
    if (missingPages > 0) {
      // Growing interrupts every thread, and pages cost nothing until they are touched.
      const pages = this.buffer.byteLength / PAGE_BYTES;
      this.memory.grow(Math.max(missingPages, Math.min(pages >> 3, MOST_PAGES - pages)));
      this.buffer = this.memory.buffer;
    }
    gap.start += size;
    if (gap.start === gap.end) this.gaps.splice(index, 1);
    return address;
  }

  free(address: number, bytes: number): void {
    const gap = { start: address, end: address + footprint(bytes) };
    let index = 0;
    for (let end = this.gaps.length; index < end;) {
      const middle = (index + end) >> 1;
      if (this.gaps[middle].start < address) index = middle + 1;
      else end = middle;
    }
    if (this.gaps[index]?.start === gap.end) gap.end = this.gaps.splice(index, 1)[0].end;
    if (this.gaps[index - 1]?.end === gap.start) gap.start = this.gaps.splice(--index, 1)[0].start;
    this.gaps.splice(index, 0, gap);
  }
}
