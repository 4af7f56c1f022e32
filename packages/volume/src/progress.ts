/** The argument of `onProgress`. Within a stage, `done` rises to `total`. */
export interface Progress {
  /** What is being done, in a few words. */
  readonly stage: string;
  readonly done: number;
  readonly total: number;
}

/** Cancellation and progress options, which every long operation takes. */
export interface TaskOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

/** Yielding to the event loop takes a millisecond or more, so it is done at most this often. */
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

/** Yields each item with its index, and reports progress through the items as one stage. */
export async function* tracked<Item>(
  items: readonly Item[],
  stage: string,
  task: TaskOptions,
): AsyncGenerator<[index: number, item: Item], void> {
  for (let done = 0; done <= items.length; done++) {
    // Pause only if someone is listening: in a hidden browser tab, each pause lasts a second.
    if (task.signal ?? task.onProgress) await reportProgress(task, { stage, done, total: items.length });
    if (done < items.length) yield [done, items[done]];
  }
}

/** Runs `work`. If it fails after an abort, rejects with the signal's own reason, not a wrapped error. */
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

/** Stops a promise that fails before it is awaited from being reported as an unhandled rejection. */
export function awaitedLater<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => undefined);
  return promise;
}
