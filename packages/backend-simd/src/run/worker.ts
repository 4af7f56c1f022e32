// These functions reach the workers as text, so that no file has to be found after bundling.
// They may therefore refer to nothing outside themselves.
import type * as WorkerThreads from 'node:worker_threads';

/** Where each word stands in the control block. The counters that threads fight over have a cache line each. */
export const words = {
  job: 0,
  program: 1,
  tasks: 2,
  chunks: 3,
  scratch: 4,
  scratchBytes: 5,
  failed: 6,
  unclaimed: 16,
  unfinished: 32,
} as const;

export type Entry = (task: number, scratch: number) => void;

export interface Thread {
  readonly control: Int32Array;
  readonly words: typeof words;
  readonly index: number;
  readonly threads: number;
}

/** Runs chunks of the current job until none is left. */
export function runChunks(
  { control, words, index, threads }: Thread,
  entryOf: (program: number) => Entry,
): void {
  // The job cannot end while a claimed chunk is unfinished, so it is read only after the claim.
  for (let ticket; (ticket = Atomics.sub(control, words.unclaimed, 1)) > 0;) {
    try {
      const [tasks, chunks] = [control[words.tasks], control[words.chunks]];
      const chunk = chunks - ticket;
      const scratch =
        control[words.scratch] + (chunks <= threads ? chunk : index) * control[words.scratchBytes];
      const run = entryOf(control[words.program]);
      const end = Math.floor(((chunk + 1) * tasks) / chunks);
      for (let task = Math.floor((chunk * tasks) / chunks); task < end; task++) run(task, scratch);
    } catch {
      Atomics.store(control, words.failed, 1);
    }
    if (Atomics.sub(control, words.unfinished, 1) === 1) Atomics.notify(control, words.unfinished);
  }
}

export interface WorkerData extends Thread {
  readonly memory: WebAssembly.Memory;
}

/** Without a module, it says that the program is no longer needed. */
export interface ProgramMessage {
  readonly id: number;
  readonly module?: WebAssembly.Module;
}

export function serve(workerThreads: typeof WorkerThreads, work: typeof runChunks): never {
  const thread = workerThreads.workerData as WorkerData;
  const { control, words, memory } = thread;
  const entries = new Map<number, Entry>();
  for (;;) {
    const job = Atomics.load(control, words.job);
    work(thread, (program) => {
      while (!entries.has(program)) {
        const { id, module } = workerThreads.receiveMessageOnPort(workerThreads.parentPort!)!
          .message as ProgramMessage;
        if (module)
          entries.set(id, new WebAssembly.Instance(module, { env: { memory } }).exports.run as Entry);
        else entries.delete(id);
      }
      return entries.get(program)!;
    });
    Atomics.wait(control, words.job, job);
  }
}
