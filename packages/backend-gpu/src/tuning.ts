/** The part of a matrix product that one workgroup computes. */
export interface Block {
  /** Results for each thread: 4 or 8 each way. */
  readonly rows: number;
  readonly columns: number;
  /** Threads each way. */
  readonly down: number;
  readonly across: number;
}

/** Kernel settings, which affect only speed and rounding. The benchmark's `--search` fits them to a card. */
export interface Tuning {
  /** Candidate blocks, with relative speeds. Each matrix product takes the fastest, allowing for padding. */
  readonly blocks: readonly (Block & { readonly speed: number })[];
  /** Channels that a workgroup transforms together, if the adapter allows so many. */
  readonly transformChannels: number;
  /**
   * The memory limit for a convolution's transformed input tiles, and again for its output tiles. It also
   * sets the batch size that `preferredBatchSize` suggests.
   */
  readonly workspaceBytes: number;
  /** Winograd's method is used where it is estimated to be this many times faster than the direct one. */
  readonly winogradGain: number;
}

/** The default settings. The `tuning` option of `register` overrides them. */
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
