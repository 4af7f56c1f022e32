import { fork } from 'node:child_process';
import { availableParallelism, cpus } from 'node:os';
import * as tf from '@tensorflow/tfjs-core';
import { usableCores } from '@tomokit/backend-simd';
import { type TaskOptions, reportProgress } from '@tomokit/volume';
import { availableMemoryBytes } from '@tomokit/volume/internal';
import { gpuWins } from '../auto.js';
import { type ActiveBackend, type BackendName, type BackendOptions, backendNames } from '../use-backend.js';

/** Whether a backend works on this machine: its speed, or why not. */
export type BackendReport =
  | (ActiveBackend & { readonly works: true; /** See `measureSpeed`. */ readonly gflops: number })
  | { readonly name: BackendName; readonly works: false; readonly reason: string };

/** Which backends to try, and for how long. */
export interface ExamineOptions extends BackendOptions, TaskOptions {
  /** By default, all. */
  readonly names?: readonly BackendName[];
  /** For each backend. Default 60. */
  readonly timeoutSeconds?: number;
}

// Node can run only the built file, also when this one is run from source.
const program = new URL('../../dist/node/measure-process.js', import.meta.url);

function examine(name: BackendName, options: ExamineOptions): Promise<BackendReport> {
  const { threads, kernels, tuneEngine, signal, timeoutSeconds = 60 } = options;
  const child = fork(program, [name, JSON.stringify({ threads, kernels, tuneEngine })], {
    execArgv: [],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    killSignal: 'SIGKILL',
    signal,
  });
  let timer: NodeJS.Timeout;
  return new Promise<BackendReport>((resolve, reject) => {
    const fail = (reason: string): void => resolve({ name, works: false, reason });
    let log = '';
    timer = setTimeout(fail, 1000 * timeoutSeconds, `it gave no answer in ${timeoutSeconds} s`);
    child.stderr!.on('data', (chunk) => (log = (log + String(chunk)).slice(0, 1000)));
    child.once('message', resolve).once('error', reject);
    child.once('close', (status, killedBy) => {
      const [firstLine] = log.trim().split('\n');
      fail(`it crashed (${killedBy ?? `exit status ${status}`})${firstLine && `: ${firstLine}`}`);
    });
  }).finally(() => {
    clearTimeout(timer);
    child.kill('SIGKILL');
    // A process that a driver started may hold the pipes open, which would keep this one alive.
    child.stderr!.destroy();
    if (child.connected) child.disconnect();
  });
}

/** Tests and times each backend in a child process, so that a crash or a hang is reported, not fatal. */
export async function examineBackends(options: ExamineOptions = {}): Promise<BackendReport[]> {
  const { names = backendNames } = options;
  const reports: BackendReport[] = [];
  for (const name of names) {
    await reportProgress(options, { stage: 'trying backends', done: reports.length, total: names.length });
    reports.push(await examine(name, options));
  }
  return reports;
}

/** Predicts from these reports which backend `useBackend('auto')` takes when it is given no `work`. */
export function autoChoice(reports: readonly BackendReport[]): BackendName {
  const speedOf = (name: BackendName) =>
    Math.max(0, ...reports.map((one) => (one.name === name && one.works && !one.software ? one.gflops : 0)));
  return gpuWins({ cpu: speedOf('simd'), gpu: speedOf('webgpu') }) ? 'webgpu' : 'simd';
}

/** What `describeMachine` gives. */
export interface Machine {
  readonly processor: string;
  readonly cores: number;
  /** Within a container's quota and a Slurm allocation. */
  readonly usableCores: number;
  /** Within a container's limit. */
  readonly memoryBytes: number;
  readonly platform: string;
  readonly versions: { readonly node: string; readonly tfjs: string };
}

/** The processor and the memory that this process may use. */
export function describeMachine(): Machine {
  return {
    processor: cpus()[0]?.model ?? 'unknown',
    cores: cpus().length || availableParallelism(),
    usableCores: usableCores(),
    memoryBytes: availableMemoryBytes(),
    platform: `${process.platform} ${process.arch}`,
    versions: { node: process.versions.node, tfjs: tf.version_core },
  };
}
