import { call, loop } from './control.js';
import { ARGUMENTS_ADDRESS, CACHE_LINE_BYTES, type Heap, roundUp } from './heap.js';
import { Int } from './int.js';
import { record } from './record.js';
import type { Entry, Target } from './target.js';
import { type Thread, isNode, startThread } from './thread.js';
import { type ProgramMessage, type WorkerData, awaitChange, runChunks, serve, words } from './worker.js';

/** What a task's code can use: its index, the program's arguments and scratch memory. */
export interface TaskScope {
  readonly task: Int;
  /** Loads one of the int32 that `run` was given. */
  readonly argument: (index: number) => Int;
  /** Sets aside memory that belongs to the running task. */
  readonly scratch: (bytes: number) => Int;
}

/** A compiled program. */
export interface Executable {
  readonly id: number;
  readonly code: unknown;
  /** Takes the first task's index, the number of tasks and the address of the scratch memory. */
  readonly entry: Entry;
  /** For each thread. */
  readonly scratchBytes: number;
}

/** More chunks even out the threads' loads; fewer keep neighbouring tasks on one core. */
const CHUNKS_PER_THREAD = 32;
/** Far longer than any chunk takes. Counted in waits, so that time spent suspended is left out. */
const PATIENCE_SECONDS = 120;

let lastId = 0;
const idlePrograms = new WeakMap<Target, unknown>();

/** Shares a program's tasks between the calling thread and workers. tfjs kernels are synchronous, so it blocks. */
export class Pool {
  private readonly control: Int32Array;
  private readonly argumentWords: Int32Array;
  private readonly workers: Thread<WorkerData | ProgramMessage>[] = [];
  private readonly sent = new Set<number>();

  constructor(
    readonly heap: Heap,
    readonly threads: number,
    readonly target: Target,
  ) {
    // A page that is not isolated has no SharedArrayBuffer.
    const Memory = threads > 1 ? SharedArrayBuffer : ArrayBuffer;
    this.control = new Int32Array(new Memory(4 * (words.unclaimed + threads * words.line)));
    this.argumentWords = new Int32Array(heap.memory.buffer, ARGUMENTS_ADDRESS, ARGUMENTS_ADDRESS / 4);
  }

  /** `emit` writes the code of one task. */
  compile(emit: (scope: TaskScope) => void): Executable {
    let scratchBytes = 0;
    const runTask = (given: { task: Int; scratch: Int }): void =>
      emit({
        task: given.task,
        argument: (index) => Int.load(ARGUMENTS_ADDRESS, 4 * index),
        scratch(bytes) {
          const address = given.scratch.add(scratchBytes);
          scratchBytes += roundUp(bytes, CACHE_LINE_BYTES) + CACHE_LINE_BYTES;
          return address;
        },
      });
    const [first, count, scratch] = [0, 1, 2].map((local) => new Int(local));
    const runTasks = (): void => loop(count, (i) => call({ task: first.add(i), scratch }, runTask));
    const code = this.target.compile(record(3, runTasks, this.target.lanes));
    return { id: ++lastId, code, entry: this.target.link(code, this.heap.memory), scratchBytes };
  }

  /** Starts the workers and waits for them. Without this, the first job starts them and does not wait. */
  async start(): Promise<void> {
    this.startWorkers();
    await Promise.all(this.workers.map(({ answered }) => answered));
  }

  /** Await it before the first job: a browser starts no worker while its parent computes. Node needs no wait. */
  async ready(): Promise<void> {
    if (!isNode()) await this.start();
  }

  /** Runs all tasks and blocks until they end. `scratch` needs `scratchBytes` × min(threads, tasks) bytes. */
  run(
    program: Executable,
    tasks: number,
    scratch: number,
    values: ArrayLike<number>,
    scratchBytes = program.scratchBytes,
  ): void {
    this.argumentWords.set(values);
    if (tasks <= 1 || this.threads === 1) return program.entry(0, tasks, scratch);
    const { control, threads } = this;
    const chunks = Math.min(tasks, threads * CHUNKS_PER_THREAD);
    this.startWorkers();
    if (!this.sent.has(program.id)) this.broadcast({ id: program.id, code: program.code });
    this.sent.add(program.id);

    control.set([program.id, tasks, chunks, scratch, scratchBytes, 0], words.program);
    Atomics.store(control, words.unfinished, chunks);
    for (let owner = 0; owner < threads; owner++) {
      const own = Math.ceil(((owner + 1) * chunks) / threads) - Math.ceil((owner * chunks) / threads);
      Atomics.store(control, words.unclaimed + owner * words.line, own);
    }
    Atomics.add(control, words.job, 1);
    Atomics.notify(control, words.job, chunks - 1);
    runChunks({ control, words, index: 0, threads }, () => program.entry).next();
    this.awaitWorkers();
  }

  forget({ id, code }: Executable): void {
    this.target.release?.(code);
    if (this.sent.delete(id)) this.broadcast({ id });
  }

  async stop(): Promise<void> {
    this.sent.clear();
    await Promise.all(this.workers.splice(0).map((worker) => worker.stop()));
  }

  private awaitWorkers(): void {
    const { control } = this;
    for (let waited = 0, left; (left = Atomics.load(control, words.unfinished)) > 0;) {
      waited = awaitChange(control, words.unfinished, left, 1000) === 'timed-out' ? waited + 1 : 0;
      if (waited > PATIENCE_SECONDS) throw new Error('a worker thread stopped answering');
    }
    if (Atomics.load(control, words.failed)) {
      throw new Error('a kernel failed on one of its threads; one thread shows the cause');
    }
  }

  private broadcast(message: ProgramMessage): void {
    for (const worker of this.workers) worker.post(message);
  }

  private startWorkers(): void {
    const { control, heap, threads, target, workers } = this;
    while (workers.length < threads - 1) {
      if (!idlePrograms.has(target)) idlePrograms.set(target, target.compile(record(0, () => {})));
      const worker = startThread(serve, [runChunks, awaitChange, target.link], { background: true });
      worker.post({
        control,
        words,
        memory: heap.memory,
        idle: idlePrograms.get(target),
        threads,
        index: workers.push(worker),
      });
    }
  }
}
