/** What `onProgress` is told. Within a stage, `done` rises to `total`. */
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

/** Each item with its index, as one stage whose `done` rises from 0 to their number. */
export async function* tracked<Item>(
  items: readonly Item[],
  stage: string,
  task: TaskOptions,
): AsyncGenerator<[index: number, item: Item], void> {
  for (let done = 0; done <= items.length; done++) {
    // A hidden browser tab makes each pause last a second.
    if (task.signal ?? task.onProgress) await reportProgress(task, { stage, done, total: items.length });
    if (done < items.length) yield [done, items[done]];
  }
}

/** Rejects with the signal's very reason, whatever `work` has made of it on the way out. */
export async function abortable<Result>(
  { signal }: TaskOptions,
  work: () => Promise<Result>,
): Promise<Result> {
  signal?.throwIfAborted();
  try {
    return await work();
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  }
}
