// These functions reach the workers as text, so they may refer to nothing outside themselves.
import type { Entry, Target } from './target.js';
import type { Line } from './thread.js';

/** Where each word stands in the control block. The counters that threads fight over have a cache line each. */
export const words = {
  job: 0,
  program: 1,
  tasks: 2,
  chunks: 3,
  scratch: 4,
  scratchBytes: 5,
  failed: 6,
  unfinished: 16,
  /** Counts the first thread's unclaimed chunks. The next thread's count is `line` words further on. */
  unclaimed: 32,
  line: 16,
} as const;

interface Seat {
  readonly control: Int32Array;
  readonly words: typeof words;
  readonly index: number;
  readonly threads: number;
}

/**
 * Runs chunks of the current job until none is left. A thread starts with its own stretch of them, whose
 * inputs it most likely wrote itself and still has in its cache, and then helps the others. It pauses for as
 * long as the job's program has not arrived.
 */
export function* runChunks(
  { control, words, index, threads }: Seat,
  entryOf: (program: number) => Entry | undefined,
): Generator<void, void> {
  for (let turn = 0; turn < threads; turn++) {
    const owner = (index + turn) % threads;
    const unclaimed = words.unclaimed + owner * words.line;
    // Read the job's settings only after claiming a chunk: until that chunk ends, they cannot change.
    for (
      let ticket;
      Atomics.load(control, unclaimed) > 0 && (ticket = Atomics.sub(control, unclaimed, 1)) > 0;
    ) {
      try {
        const [tasks, chunks] = [control[words.tasks], control[words.chunks]];
        const chunk = Math.ceil(((owner + 1) * chunks) / threads) - ticket;
        const scratch =
          control[words.scratch] + (chunks <= threads ? chunk : index) * control[words.scratchBytes];
        let run;
        while (!(run = entryOf(control[words.program]))) yield;
        const [first, end] = [
          Math.floor((chunk * tasks) / chunks),
          Math.floor(((chunk + 1) * tasks) / chunks),
        ];
        run(first, end - first, scratch);
      } catch {
        Atomics.store(control, words.failed, 1);
      }
      if (Atomics.sub(control, words.unfinished, 1) === 1) Atomics.notify(control, words.unfinished);
    }
  }
}

/** As `Atomics.wait`, but spins briefly first, since waking a thread takes longer than a small kernel. */
export function awaitChange(control: Int32Array, word: number, value: number, timeoutMs?: number): string {
  for (let look = 0; look < 20_000; look++) if (Atomics.load(control, word) !== value) return 'not-equal';
  return Atomics.wait(control, word, value, timeoutMs);
}

export interface WorkerData extends Seat {
  readonly memory: WebAssembly.Memory;
  /** An empty program to link at start-up, since the first link is slow and would hold up a job. */
  readonly idle: unknown;
}

/** Sends a program to a worker. Without `code`, it tells the worker to drop that program. */
export interface ProgramMessage {
  readonly id: number;
  readonly code?: unknown;
}

/** A worker's main loop. The first message that it receives must be the `WorkerData`. */
export async function serve(
  line: Line<WorkerData | ProgramMessage>,
  work: typeof runChunks,
  wait: typeof awaitChange,
  link: Target['link'],
): Promise<never> {
  const seat = (await line.receive()) as WorkerData;
  const { control, words, memory } = seat;
  const entries = new Map<number, Entry>();
  link(seat.idle, memory);
  line.answer();
  for (;;) {
    const job = Atomics.load(control, words.job);
    for (const chunks = work(seat, (id) => entries.get(id)); !chunks.next().done;) {
      const { id, code } = (await line.receive()) as ProgramMessage;
      if (code) entries.set(id, link(code, memory));
      else entries.delete(id);
    }
    wait(control, words.job, job);
  }
}
