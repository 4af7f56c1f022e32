/** The part of a matrix product that one workgroup computes. */
export interface Block {
  /** Results for each thread: 4 or 8 each way. */
  readonly rows: number;
  readonly columns: number;
  /** Threads each way. */
  readonly down: number;
  readonly across: number;
}

/** These decide speed and rounding, and nothing else. The benchmark's `--search` finds the best for a card. */
export interface Tuning {
  /** A product takes the block that gives its padded size the least time. */
  readonly blocks: readonly (Block & { readonly speed: number })[];
  /** Channels that a workgroup transforms together, if the adapter allows so many. */
  readonly transformChannels: number;
  /** The most that a convolution's transformed tiles take at once, for each of its two sides. It also sizes batches of tiles. */
  readonly workspaceBytes: number;
  /** Winograd's method is used where it is estimated to be this many times faster than the direct one. */
  readonly winogradGain: number;
}

/** What `tuning` changes. */
export const defaultTuning: Tuning = {
  blocks: [
    { rows: 8, columns: 8, down: 16, across: 8, speed: 1 },
    { rows: 8, columns: 4, down: 16, across: 8, speed: 0.94 },
    { rows: 4, columns: 4, down: 16, across: 16, speed: 0.97 },
    { rows: 4, columns: 4, down: 8, across: 16, speed: 0.95 },
    { rows: 4, columns: 4, down: 32, across: 4, speed: 0.7 },
    { rows: 4, columns: 4, down: 8, across: 4, speed: 0.65 },
  ],
  transformChannels: 16,
  workspaceBytes: 2 ** 28,
  winogradGain: 1,
};
