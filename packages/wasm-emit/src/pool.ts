import { call, loop } from './control.js';
import { ARGUMENTS_ADDRESS, CACHE_LINE_BYTES, type Heap, roundUp } from './heap.js';
import { Int } from './int.js';
import { record } from './record.js';
import { Staging, emitDelivery } from './staging.js';
import type { Entry, Target } from './target.js';
import { type Thread, isNode, startThread } from './thread.js';
import {
  type ProgramMessage,
  QUEUE_LENGTH,
  type Seat,
  type WorkerData,
  awaitChange,
  runChunks,
  serve,
  startJob,
  words,
} from './worker.js';

/** What a task's code can use: its index, the program's arguments and scratch memory. */
export interface TaskScope {
  readonly task: Int;
  /** Loads one of the int32 that `launch` was given. */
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

/** The counts of jobs wrap round within a day of training. From here, every test makes them. */
const FIRST_JOB = 2 ** 31 - 8;

let lastId = 0;
const deliveries = new WeakMap<Target, unknown>();

/**
 * Runs programs in the order of their launch, sharing each one's tasks among threads. The workers go through the
 * queue while the caller prepares more, and the caller joins them when it has to `wait`.
 */
export class Pool {
  private readonly seat: Seat;
  private readonly staging: Staging;
  private readonly workers: Thread<WorkerData | ProgramMessage>[] = [];
  /** The programs that the workers have been sent. */
  private readonly sent = new Map<number, Entry>();
  private readonly entryOf = (id: number) => this.sent.get(id);
  private queued = FIRST_JOB;

  constructor(
    readonly heap: Heap,
    readonly threads: number,
    readonly target: Target,
  ) {
    // A page that is not isolated has no SharedArrayBuffer.
    const Memory = threads > 1 ? SharedArrayBuffer : ArrayBuffer;
    const control = new Int32Array(new Memory(4 * (words.unclaimed + threads * words.line)));
    for (const count of [words.queued, words.started, words.done]) control[count] = FIRST_JOB;
    this.seat = { control, words, index: 0, threads };
    this.staging = new Staging(heap);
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

  /** Stands for all that has been launched or written so far, in `wait`. */
  get ticket(): number {
    return this.queued + Number(this.staging.hasBlocks);
  }

  /** The number of jobs that have ended. */
  private get done(): number {
    return this.queued - ((this.queued - Atomics.load(this.seat.control, words.done)) | 0);
  }

  isDone(ticket = this.ticket): boolean {
    return this.done >= Math.min(ticket, this.ticket);
  }

  /** Where to write bytes now, so that they are at `address` after the launches so far. It is line-aligned. */
  stage(address: number, bytes: number): number {
    const staged = this.isDone() ? undefined : this.staging.add(address, bytes);
    if (staged !== undefined) return staged;
    this.wait();
    return address;
  }

  /** Queues a program's tasks. `scratch` needs `scratchBytes` × min(threads, tasks) bytes. */
  launch(
    program: Executable,
    tasks: number,
    scratch: number,
    values: ArrayLike<number>,
    scratchBytes = program.scratchBytes,
  ): void {
    const address = this.stage(ARGUMENTS_ADDRESS, 4 * values.length);
    this.staging.words.set(values, address / 4);
    if (address === ARGUMENTS_ADDRESS && (tasks <= 1 || this.threads === 1))
      return program.entry(0, tasks, scratch);
    this.startWorkers();
    if (!this.sent.has(program.id)) this.broadcast({ id: program.id, code: program.code });
    this.sent.set(program.id, program.entry);
    this.enqueue(program.id, tasks, scratch, scratchBytes);
  }

  /** Helps with the queue until the work that `ticket` stands for has ended. Throws if a program has failed. */
  wait(ticket = this.ticket): void {
    if (ticket > this.queued && this.staging.hasBlocks) this.enqueue(0, 0, 0, 0);
    this.help(Math.min(ticket, this.queued));
    if (this.isDone()) this.staging.clear();
    const { control } = this.seat;
    if (control[words.failed] && Atomics.exchange(control, words.failed, 0))
      throw new Error('a kernel failed on one of its threads; one thread shows the cause');
  }

  forget({ id, code }: Executable): void {
    this.help(this.queued);
    this.target.release?.(code);
    if (this.sent.delete(id)) this.broadcast({ id });
  }

  /** Finishes the queue, and ends the workers. */
  async stop(): Promise<void> {
    try {
      this.wait();
    } finally {
      this.sent.clear();
      await Promise.all(this.workers.splice(0).map((worker) => worker.stop()));
    }
  }

  private enqueue(program: number, tasks: number, scratch: number, scratchBytes: number): void {
    if (this.queued - this.done >= QUEUE_LENGTH) this.help(this.queued - QUEUE_LENGTH / 2);
    const { control } = this.seat;
    const chunks = Math.max(1, Math.min(tasks, this.threads * CHUNKS_PER_THREAD));
    const slot = words.queue + (this.queued & words.lastSlot) * words.line;
    control.set([program, tasks, chunks, scratch, scratchBytes, ...this.staging.take()], slot);
    Atomics.store(control, words.queued, ++this.queued);
    // Otherwise the thread that ends the job before this one will see it.
    if (this.done === this.queued - 1) this.wakeWorker();
  }

  private wakeWorker(): void {
    Atomics.add(this.seat.control, words.signal, 1);
    Atomics.notify(this.seat.control, words.signal, 1);
  }

  private help(ticket: number): void {
    if (this.done >= ticket) return;
    const { seat } = this;
    Atomics.store(seat.control, words.awaited, ticket - 1);
    for (let waited = 0; ;) {
      const signal = Atomics.load(seat.control, words.signal);
      if (this.done >= ticket) break;
      startJob(seat, this.entryOf(0)!);
      if (runChunks(seat, this.entryOf).next().value) continue;
      waited = awaitChange(seat.control, words.signal, signal, 1000) === 'timed-out' ? waited + 1 : 0;
      if (waited > PATIENCE_SECONDS) throw new Error('a worker thread stopped answering');
    }
    if (this.done < this.queued) this.wakeWorker();
  }

  private broadcast(message: ProgramMessage): void {
    for (const worker of this.workers) worker.post(message);
  }

  private startWorkers(): void {
    const { seat, heap, threads, target, workers } = this;
    if (workers.length === threads - 1) return;
    if (!deliveries.has(target))
      deliveries.set(target, target.compile(record(2, emitDelivery, target.lanes)));
    const deliver = deliveries.get(target);
    this.sent.set(0, target.link(deliver, heap.memory));
    while (workers.length < threads - 1) {
      const worker = startThread(serve, [startJob, runChunks, awaitChange, target.link], {
        background: true,
      });
      worker.post({ ...seat, memory: heap.memory, deliver, index: workers.push(worker) });
    }
  }
}
