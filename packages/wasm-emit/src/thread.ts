/** A worker's end of the message channel to the thread that started it. */
export interface Line<Message> {
  receive(): Promise<Message>;
  /** Settles the thread's `answered`. */
  answer(): void;
}

/** A running worker, in Node or in a browser. */
export interface Thread<Message> {
  post(message: Message): void;
  /** Rejects if the thread fails, or does not start, before it answers. */
  readonly answered: Promise<void>;
  stop(): Promise<unknown>;
}

export const isNode = (): boolean => globalThis.process?.getBuiltinModule !== undefined;

/** Whether threads can share memory, and this one may wait for them: in Node, or a worker of an isolated page. */
export function hasThreads(): boolean {
  return isNode() || (globalThis.crossOriginIsolated && 'DedicatedWorkerGlobalScope' in globalThis);
}

function boot(port: MessagePort, main: (line: Line<unknown>) => Promise<unknown>): void {
  const waiting: unknown[] = [];
  let wake = (): void => {};
  port.onmessage = ({ data }) => {
    waiting.push(data);
    wake();
  };
  main({
    async receive() {
      if (waiting.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      return waiting.shift();
    },
    answer: () => port.postMessage(null),
  }).catch((error: unknown) =>
    // A browser tells the parent of an exception, but not of a rejection.
    setTimeout(() => {
      throw error;
    }),
  );
}

function startInNode<Message>(program: string, isBackground: boolean): Thread<Message> {
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  const source = `(${String(boot)})(require('node:worker_threads').parentPort, ${program})`;
  const worker = new Worker(source, { eval: true, execArgv: [] });
  const answered = new Promise<void>((resolve, reject) =>
    worker.once('message', resolve).once('error', reject),
  );
  if (isBackground) worker.unref();
  return { post: (message) => worker.postMessage(message), answered, stop: () => worker.terminate() };
}

function startInBrowser<Message>(program: string): Thread<Message> {
  const url = URL.createObjectURL(
    new Blob([`(${String(boot)})(self, ${program})`], { type: 'text/javascript' }),
  );
  const worker = new Worker(url);
  const answered = new Promise<void>((resolve, reject) => {
    worker.onmessage = () => resolve();
    worker.onerror = (event) => {
      event.preventDefault();
      reject(
        new Error(event.message || "a thread did not start; the page's policy must allow blob: workers"),
      );
    };
  });
  return {
    post: (message) => worker.postMessage(message),
    answered,
    stop() {
      worker.terminate();
      return Promise.resolve(URL.revokeObjectURL(url));
    },
  };
}

/**
 * Runs `main(line, ...helpers)` on a new thread. The functions travel as text, so that no file has to be found
 * after bundling, and may refer to nothing outside themselves. A background thread lets Node exit.
 */
export function startThread<Message, Helpers extends ((...args: never[]) => unknown)[]>(
  main: (line: Line<Message>, ...helpers: Helpers) => Promise<unknown>,
  helpers: [...Helpers],
  { background = false } = {},
): Thread<Message> {
  const program = `(line) => (${String(main)})(line, ${helpers.join()})`;
  return isNode() ? startInNode(program, background) : startInBrowser(program);
}
