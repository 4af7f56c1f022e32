import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { decodeSafetensors } from '@tomokit/model-file';
import { type Job, type Request, type Result, type Run, pythonRunner } from './job.js';
import { peakMiBOf } from './memory.js';
import type { Side } from './workload.js';

export interface Contender {
  check(): Promise<{ run: Run; result: Result }>;
  time(): Promise<Run>;
  stop(): Promise<void>;
}

const nodeRunner = [
  ...process.execArgv,
  fileURLToPath(new URL(`./runner${extname(import.meta.url)}`, import.meta.url)),
];

/** The peers' idle threads spin for this long, which would slow whoever runs next. */
const spinMs = 200;

function pythonEnvironment(threads: number): NodeJS.ProcessEnv {
  return {
    PYTHONWARNINGS: 'ignore',
    OMP_NUM_THREADS: String(threads),
    MKL_NUM_THREADS: String(threads),
    ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS: String(threads),
    // PyTorch is faster when glibc keeps freed memory instead of returning it.
    MALLOC_MMAP_THRESHOLD_: String(2 ** 34),
    MALLOC_TRIM_THRESHOLD_: String(2 ** 35),
  };
}

/** It does nothing heavy before its first request, so that it disturbs no other's time. */
export function startContender(program: string, { language, needs, name }: Side, job: Job): Contender {
  const isPython = language === 'python';
  const child = spawn(program, [...(isPython ? [pythonRunner] : nodeRunner), JSON.stringify(job)], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...process.env, ...(isPython && pythonEnvironment(job.threads)) },
  });
  const ended = once(child, 'close').then(
    ([code, signal]) => `it ended with ${signal ?? code}`,
    (error: Error) => error.message,
  );
  // A closed pipe is reported below, as the end of the process.
  child.stdin.on('error', () => undefined);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  async function ask(request: Request): Promise<Run> {
    child.stdin.write(`${request}\n`);
    const line = await lines.next();
    if (line.done) throw new Error(`${name} failed: ${await ended}`);
    if (needs === 'peers') await setTimeout(spinMs);
    return { peakMiB: peakMiBOf(child.pid), ...(JSON.parse(line.value) as object) } as Run;
  }

  return {
    async check() {
      const run = await ask('check');
      const { tensors } = decodeSafetensors(await readFile(job.scratch));
      return { run, result: Object.values(tensors).map(({ data }) => data) };
    },
    time: () => ask('time'),
    async stop() {
      child.stdin.end();
      await ended;
    },
  };
}
