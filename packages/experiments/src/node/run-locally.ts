import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { isTomokitError } from '@tomokit/volume';

/** The options of `runLocally`. */
export interface LocalOptions {
  /** How many jobs run at once. */
  readonly jobs: number;
  /** Sends TERM to the running jobs, which are still waited for, and starts no more. */
  readonly signal?: AbortSignal;
  /** Each line of a job's standard error. */
  readonly onLine?: (job: string, line: string) => void;
  /** `ending` is the exit status, or the name of the signal that killed it. */
  readonly onEnd?: (job: string, ending: number | string) => void | Promise<void>;
}

/** On Windows, TERM kills a job before it can save, and the console has already sent it the user's Ctrl-C. */
const hasHeard = (reason: unknown): boolean =>
  process.platform === 'win32' && isTomokitError(reason) && reason.code === 'interrupted';

/** Runs each job as a child process, even if others fail. `commandOf` gives the program and its arguments. */
export async function runLocally(
  names: readonly string[],
  commandOf: (job: string) => readonly string[],
  { jobs, signal, onLine, onEnd }: LocalOptions,
): Promise<void> {
  async function run(job: string): Promise<void> {
    const [program, ...words] = commandOf(job);
    const child = spawn(program, words, { stdio: ['ignore', 'ignore', 'pipe'] });
    const stop = () => hasHeard(signal!.reason) || child.kill('SIGTERM');
    signal?.addEventListener('abort', stop);
    createInterface(child.stderr).on('line', (line) => onLine?.(job, line));
    const [status, killer] = (await once(child, 'close')) as [number | null, string];
    signal?.removeEventListener('abort', stop);
    await onEnd?.(job, status ?? killer);
  }

  const waiting = [...names];
  await Promise.all(
    Array.from({ length: jobs }, async () => {
      while (waiting.length > 0 && !signal?.aborted) await run(waiting.shift()!);
    }),
  );
}
