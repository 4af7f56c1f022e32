import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { isTomokitError } from '@tomokit/volume';

/** The options of `runLocally`. */
export interface LocalOptions {
  /** How many tasks run at once. */
  readonly jobs: number;
  /** Sends TERM to the running tasks, which are still waited for, and starts no more. */
  readonly signal?: AbortSignal;
  /** Each line of a task's standard error. */
  readonly onLine?: (task: string, line: string) => void;
  /** `ending` is the exit status, or the name of the signal that killed it. */
  readonly onEnd?: (task: string, ending: number | string) => void | Promise<void>;
}

/** On Windows, TERM kills a task before it can save. The console has given it the user's Ctrl-C already. */
const hasHeard = (reason: unknown): boolean =>
  process.platform === 'win32' && isTomokitError(reason) && reason.code === 'interrupted';

/** Runs each task as a child process, past any that fail. `commandOf` gives the program and its arguments. */
export async function runLocally(
  tasks: readonly string[],
  commandOf: (task: string) => readonly string[],
  { jobs, signal, onLine, onEnd }: LocalOptions,
): Promise<void> {
  async function run(task: string): Promise<void> {
    const [program, ...words] = commandOf(task);
    const child = spawn(program, words, { stdio: ['ignore', 'ignore', 'pipe'] });
    const stop = () => hasHeard(signal!.reason) || child.kill('SIGTERM');
    signal?.addEventListener('abort', stop);
    createInterface(child.stderr).on('line', (line) => onLine?.(task, line));
    const [status, killer] = (await once(child, 'close')) as [number | null, string];
    signal?.removeEventListener('abort', stop);
    await onEnd?.(task, status ?? killer);
  }

  const waiting = [...tasks];
  await Promise.all(
    Array.from({ length: jobs }, async () => {
      while (waiting.length > 0 && !signal?.aborted) await run(waiting.shift()!);
    }),
  );
}
