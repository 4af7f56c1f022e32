// A contender is a process of its own: runner.ts or peers/runner.py, with a `Job` as its last argument. It answers
// each `Request` on its standard input with a `Run`, as one line of JSON.
import { fileURLToPath } from 'node:url';
import type { BackendName } from '@tomokit/backends';

/** The workload's settings come beside these fields. */
export interface Job {
  readonly task: string;
  readonly backend: BackendName;
  readonly threads: number;
  readonly calls: number;
  /** The task may write files whose paths start with this. A check writes its result to this very path. */
  readonly scratch: string;
  /** The folder of the installed peers. */
  readonly peers?: string;
}

export type Request = 'check' | 'time';

export interface Run {
  readonly seconds: number;
  readonly version: string;
  readonly peakMiB: number;
  /** Part of the work was timed, and the time scaled up. */
  readonly extrapolated: boolean;
}

export type Result = readonly ArrayLike<number>[];

export const pythonRunner = fileURLToPath(new URL('../peers/runner.py', import.meta.url));
