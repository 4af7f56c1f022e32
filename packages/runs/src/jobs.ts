// Work that is divided into jobs, which run in this process, in processes of their own, or on Slurm.
import { join } from 'node:path';
import { type SlurmOptions, runLocally, submitToSlurm } from '@tomokit/experiments/node';
import {
  checkSbatchOptions,
  queuedJobs,
  readJobRecord,
  removeJobRecord,
  writeJobRecord,
} from '@tomokit/experiments/node/internal';
import { TomokitError } from '@tomokit/volume';
import { lockFolder } from '@tomokit/volume/node/internal';
import { describeFailure } from './failure.js';
import type { Listeners } from './listeners.js';

/** Where jobs run. By default they take turns in this process. */
export interface JobOptions {
  /**
   * Runs each job in its own process. Returns a program and arguments that must build the same `Work` and
   * call its `runJob(job)`. `atOnce` is the number of jobs that will share the machine.
   */
  readonly commandOf?: (job: string, atOnce: number) => readonly string[];
  /** How many such processes run at once. Default 1; on Slurm, all. */
  readonly jobs?: number;
}

/** What `submit` queued, or found in the queue. */
export interface Submission {
  /** False if jobs for the folder were still queued. */
  readonly submitted: boolean;
  /** Slurm's job ids. In a new submission, the last job gathers the results. */
  readonly jobs: string[];
  /** The names of the jobs in the array. */
  readonly tasks?: string[];
  /** The path of the gathering job's log. */
  readonly log: string;
}

/** A prediction run or a study, divided into jobs. Each method may be called from a different process. */
export interface Work<Result> {
  /** Runs the unfinished jobs, and gathers the results. */
  run(): Promise<Result>;
  /** Queues the jobs on Slurm, using `commandOf`. `gather` is the command that then calls `gather()`. */
  submit(options: Omit<SlurmOptions, 'jobs'> & { readonly gather: readonly string[] }): Promise<Submission>;
  runJob(job: string): Promise<void>;
  gather(): Promise<Result>;
}

interface Steps<Result> {
  /** Checks the input, and gives the names of the unfinished jobs. */
  plan(): Promise<string[]>;
  /** Gives the job's result, for its record. */
  run(job: string): Promise<object>;
  gather(isLocked: boolean, runJobs: (jobs: readonly string[]) => Promise<void>): Promise<Result>;
}

/** A job's result, or why it has none. */
export async function readJob<Result extends object>(folder: string, job: string): Promise<Result | string> {
  const { result, error } = await readJobRecord<Result>(folder, job);
  return (
    result ??
    error ??
    `it was cancelled, or ran out of time or memory; see ${job}.log and slurm.log in ${folder}`
  );
}

/** `folder` gets the jobs' records and logs. */
export function createWork<Result>(
  folder: string,
  { out, commandOf, jobs, signal, onStatus }: JobOptions & Listeners & { readonly out: string },
  steps: Steps<Result>,
): Work<Result> {
  async function runJob(job: string): Promise<void> {
    await removeJobRecord(folder, job);
    try {
      await writeJobRecord(folder, job, { result: await steps.run(job) });
    } catch (error) {
      await writeJobRecord(folder, job, { error: describeFailure(error) });
      throw error;
    }
  }

  /** Goes on after a job fails. The job's record holds the reason. */
  async function runJobs(names: readonly string[], most = 1): Promise<void> {
    for (const job of names) await removeJobRecord(folder, job);
    let ended = 0;
    async function onEnd(job: string, ending: number | string) {
      if (typeof ending === 'string')
        await writeJobRecord(folder, job, {
          error: `it was killed by ${ending}, perhaps for lack of memory`,
        });
      onStatus?.(`${job} ${ending === 0 ? 'is done' : 'did not finish'} (${++ended}/${names.length})`);
    }
    if (commandOf) {
      const onLine = (job: string, line: string) => onStatus?.(`[${job}] ${line}`);
      const atOnce = Math.min(most, names.length);
      await runLocally(names, (job) => commandOf(job, atOnce), { jobs: most, signal, onLine, onEnd });
    } else
      for (const job of names)
        if (!signal?.aborted)
          await onEnd(
            job,
            await runJob(job).then(
              () => 0,
              () => 1,
            ),
          );
    signal?.throwIfAborted();
  }

  async function locked<Value>(work: () => Promise<Value>): Promise<Value> {
    const lock = await lockFolder(out, { signal });
    return work().finally(() => lock.release());
  }

  return {
    runJob,
    gather: () => steps.gather(false, runJobs),
    run: () =>
      locked(async () => {
        await runJobs(await steps.plan(), jobs);
        return steps.gather(true, runJobs);
      }),
    submit: ({ gather, ...slurm }) =>
      locked(async () => {
        if (!commandOf) throw new TomokitError('bad-argument', 'jobs on Slurm need the option commandOf');
        checkSbatchOptions(slurm.sbatch ?? []);
        const [queued, log] = [await queuedJobs(out), join(folder, 'gather.log')];
        if (queued.length > 0) return { submitted: false, jobs: queued, log };
        const names = await steps.plan();
        for (const job of names) await removeJobRecord(folder, job);
        const tasks = names.map((job) => [job, commandOf(job, 1)] as const);
        const ids = await submitToSlurm({ out, logs: folder, tasks, gather }, { ...slurm, jobs });
        return { submitted: true, jobs: [ids.array ?? [], ids.gather].flat(), tasks: names, log };
      }),
  };
}
