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

/** Reports progress, lets timers and signals fire, and throws if the task was cancelled. */
export async function reportProgress(options: TaskOptions, progress: Progress): Promise<void> {
  options.onProgress?.(progress);
  await new Promise((resolve) => setTimeout(resolve));
  options.signal?.throwIfAborted();
}
