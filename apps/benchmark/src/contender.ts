// A contender is a process of its own. It gets a `Job` as its last argument. For each line on its standard
// input it runs the workload once, and prints a `Run` as one line of JSON.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { BackendName } from '@tomokit/backends';
import type { Workload } from './workloads.js';

export interface Job extends Workload {
  readonly tensorsFile: string;
  readonly backend: BackendName;
  readonly threads: number;
}

export interface Run {
  readonly runtime: string;
  readonly seconds: number;
  readonly peakMiB: number;
  /** The logits, or the loss before the step. */
  readonly result: number[];
}

export interface Contender {
  run(): Promise<Run>;
  stop(): void;
}

function start(program: string, script: string, job: Job, env: NodeJS.ProcessEnv = {}): Contender {
  const child = spawn(program, [fileURLToPath(new URL(script, import.meta.url)), JSON.stringify(job)], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...process.env, ...env },
  });
  const ended = once(child, 'close').then(
    () => 'it ended early',
    (error: Error) => error.message,
  );
  // A closed pipe is reported below, as the end of the process.
  child.stdin.on('error', () => undefined);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    async run() {
      child.stdin.write('\n');
      const line = await lines.next();
      if (line.done) throw new Error(`${program} ${script} failed: ${await ended}`);
      return JSON.parse(line.value) as Run;
    },
    stop: () => child.kill(),
  };
}

export const startTomokit = (job: Job): Contender => start(process.execPath, './tomokit-runner.js', job);

/** PyTorch is faster when glibc keeps freed memory instead of returning it. */
const keepMemory = { MALLOC_MMAP_THRESHOLD_: String(2 ** 34), MALLOC_TRIM_THRESHOLD_: String(2 ** 35) };

export const startPytorch = (python: string, job: Job): Contender =>
  start(python, '../peers/unet.py', job, keepMemory);
