// These functions reach the workers as text, so they may refer to nothing outside themselves.
import type { Entry, Target } from './target.js';
import type { Line } from './thread.js';

/** The most jobs that can wait. A power of two. */
export const QUEUE_LENGTH = 1024;

/** Where each word stands in the control block. The counters that threads fight over have a cache line each. */
export const words = {
  line: 16,
  /** Changes whenever an idle thread should look for work. */
  signal: 0,
  failed: 1,
  /** Counts of jobs, which wrap round. */
  queued: 16,
  awaited: 17,
  started: 32,
  done: 33,
  unfinished: 48,
  /** The jobs, a line each. */
  queue: 64,
  lastSlot: QUEUE_LENGTH - 1,
  /** Counts the first thread's unclaimed chunks. The next thread's count is a line further on. */
  unclaimed: 64 + 16 * QUEUE_LENGTH,
  /** Within a job's line. */
  job: { program: 0, tasks: 1, chunks: 2, scratch: 3, scratchBytes: 4, staged: 5, stagedEnd: 6 },
} as const;

export interface Seat {
  readonly control: Int32Array;
  readonly words: typeof words;
  readonly index: number;
  readonly threads: number;
}

/** Opens the next job, if it is due, to all threads, after delivering what was staged for it. */
export function startJob({ control, words, threads }: Seat, deliver: Entry): void {
  const done = Atomics.load(control, words.done);
  if (done === Atomics.load(control, words.queued)) return;
  if (Atomics.compareExchange(control, words.started, done, done + 1) !== done) return;
  const slot = words.queue + (done & words.lastSlot) * words.line;
  deliver(control[slot + words.job.staged], control[slot + words.job.stagedEnd]);
  const chunks = control[slot + words.job.chunks];
  Atomics.store(control, words.unfinished, chunks);
  for (let owner = 0; owner < threads; owner++) {
    const own = Math.ceil(((owner + 1) * chunks) / threads) - Math.ceil((owner * chunks) / threads);
    if (own) Atomics.store(control, words.unclaimed + owner * words.line, own);
  }
  if (chunks > 1) {
    Atomics.add(control, words.signal, 1);
    Atomics.notify(control, words.signal, chunks - 1);
  }
}

/**
 * Runs chunks of the current job until none is left, and says whether it ran the job's last. A thread starts
 * with its own stretch of them, whose inputs it most likely wrote itself and still has in its cache, and then
 * helps the others. It pauses for as long as the job's program has not arrived.
 */
export function* runChunks(
  { control, words, index, threads }: Seat,
  entryOf: (program: number) => Entry | undefined,
): Generator<void, boolean> {
  const { job } = words;
  for (let turn = 0; turn < threads; turn++) {
    const owner = (index + turn) % threads;
    const unclaimed = words.unclaimed + owner * words.line;
    for (
      let ticket;
      Atomics.load(control, unclaimed) > 0 && (ticket = Atomics.sub(control, unclaimed, 1)) > 0;
    ) {
      // Only a claimed chunk tells which job it is: until that chunk ends, the job cannot change.
      const done = Atomics.load(control, words.done);
      const slot = words.queue + (done & words.lastSlot) * words.line;
      try {
        const [tasks, chunks] = [control[slot + job.tasks], control[slot + job.chunks]];
        const chunk = Math.ceil(((owner + 1) * chunks) / threads) - ticket;
        const scratch =
          control[slot + job.scratch] +
          (chunks <= threads ? chunk : index) * control[slot + job.scratchBytes];
        let run;
        while (!(run = entryOf(control[slot + job.program]))) yield;
        const first = Math.floor((chunk * tasks) / chunks);
        run(first, Math.floor(((chunk + 1) * tasks) / chunks) - first, scratch);
      } catch {
        Atomics.store(control, words.failed, 1);
      }
      if (Atomics.sub(control, words.unfinished, 1) > 1) continue;
      Atomics.store(control, words.done, done + 1);
      if (index > 0 && Atomics.load(control, words.awaited) === done) {
        Atomics.add(control, words.signal, 1);
        Atomics.notify(control, words.signal);
      }
      return true;
    }
  }
  return false;
}

/** As `Atomics.wait`, but spins briefly first, since waking a thread takes longer than a small kernel. */
export function awaitChange(control: Int32Array, word: number, value: number, timeoutMs?: number): string {
  for (let look = 0; look < 20_000; look++) if (Atomics.load(control, word) !== value) return 'not-equal';
  return Atomics.wait(control, word, value, timeoutMs);
}

export interface WorkerData extends Seat {
  readonly memory: WebAssembly.Memory;
  /** The program that delivers staged bytes. Its id is 0. */
  readonly deliver: unknown;
}

/** Sends a program to a worker. Without `code`, it tells the worker to drop that program. */
export interface ProgramMessage {
  readonly id: number;
  readonly code?: unknown;
}

/** A worker's main loop. The first message that it receives must be the `WorkerData`. */
export async function serve(
  line: Line<WorkerData | ProgramMessage>,
  start: typeof startJob,
  work: typeof runChunks,
  wait: typeof awaitChange,
  link: Target['link'],
): Promise<never> {
  const seat = (await line.receive()) as WorkerData;
  const { control, words, memory } = seat;
  const deliver = link(seat.deliver, memory);
  const entries = new Map<number, Entry>([[0, deliver]]);
  const entryOf = (id: number) => entries.get(id);
  line.answer();
  for (;;) {
    const signal = Atomics.load(control, words.signal);
    start(seat, deliver);
    const chunks = work(seat, entryOf);
    let step;
    while (!(step = chunks.next()).done) {
      const { id, code } = (await line.receive()) as ProgramMessage;
      if (code) entries.set(id, link(code, memory));
      else entries.delete(id);
    }
    if (!step.value) wait(control, words.signal, signal);
  }
}
