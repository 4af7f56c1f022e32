import { type Remote, transfer, wrap } from 'comlink';

export interface Thread<Api> {
  readonly api: Remote<Api>;
  /** Ends it at once and frees its memory. Calls that are under way never answer. */
  stop(): void;
}

export function startThread<Api>(worker: Worker, onCrash: (error?: Error) => void): Thread<Api> {
  // There is no message if its script did not load.
  worker.addEventListener('error', ({ message }) =>
    onCrash(message ? new Error(`a worker stopped: ${message}`) : undefined),
  );
  return { api: wrap<Api>(worker), stop: () => worker.terminate() };
}

/** Marks a volume's voxels to be moved to the other thread instead of copied. */
export function moved<Value extends object>(value: Value, ...volumes: { data: ArrayBufferView }[]): Value {
  const buffers = volumes.map(({ data }) => data.buffer);
  return transfer(
    value,
    buffers.filter((buffer) => buffer instanceof ArrayBuffer),
  );
}

/** Runs `work` for one request at a time. Of the requests that wait, only the latest is run. */
export function latestOnly<Request>(work: (request: Request) => Promise<void>): (request: Request) => void {
  let waiting: { request: Request } | undefined;
  let queue = Promise.resolve();
  function runNext(): Promise<void> {
    const { request } = waiting!;
    waiting = undefined;
    return work(request);
  }
  return (request) => {
    if (!waiting) queue = queue.then(runNext, runNext);
    waiting = { request };
  };
}
