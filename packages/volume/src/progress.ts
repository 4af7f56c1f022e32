export interface Progress {
  /** What is being done, in a few words. */
  readonly stage: string;
  readonly done: number;
  readonly total: number;
}

/** The options of every long operation. */
export interface TaskOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

/** A pause takes a millisecond or more, so quick steps share one. */
const longestRunMs = 50;
let lastPauseMs = -Infinity;

/** Reports progress, lets timers and signals fire now and then, and throws if the task was cancelled. */
export async function reportProgress(options: TaskOptions, progress: Progress): Promise<void> {
  options.onProgress?.(progress);
  if (performance.now() - lastPauseMs > longestRunMs) {
    await new Promise((resolve) => setTimeout(resolve));
    lastPauseMs = performance.now();
  }
  options.signal?.throwIfAborted();
}
