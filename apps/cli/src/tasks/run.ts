import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { TomokitError } from '@tomokit/volume';
import { lockFolder } from '@tomokit/volume/node/internal';
import { describeFailure } from '@tomokit/runs/node/internal';
import { withInterrupts } from '../interrupts.js';
import { countOf, printNote, printResult } from '../output.js';
import type { TaskChoice } from './options.js';

/** A command's work as tasks that run in processes of their own. */
export interface Work {
  /** The command, as `wordsOf` gives it. */
  readonly words: readonly string[];
  /** Where the tasks' records and logs go. */
  readonly folder: string;
  /** Checks the input, and gives the names of the unfinished tasks. */
  readonly plan: () => Promise<string[]>;
  /** Gives the task's result, for its record. */
  readonly run: (task: string, signal: AbortSignal) => Promise<object>;
  readonly gather: () => Promise<void>;
}

const program = fileURLToPath(new URL('../../bin/tomokit.js', import.meta.url));

const commandWith = ([name, ...rest]: Work['words'], ...more: string[]): string[] => [
  ...[process.execPath, program, name],
  ...[...more, ...rest.filter((word) => word !== '--gather')],
];

async function runOne({ folder, run }: Work, task: string): Promise<void> {
  const { removeTaskRecord, writeTaskRecord } = await import('@tomokit/experiments/node/internal');
  await removeTaskRecord(folder, task);
  try {
    await writeTaskRecord(folder, task, { result: await withInterrupts((signal) => run(task, signal)) });
  } catch (error) {
    await writeTaskRecord(folder, task, { error: describeFailure(error) });
    throw error;
  }
}

/** Runs tasks as child processes, `jobs` at a time, which share the cores unless `threads` is given. */
export async function runHere(
  { words, folder }: Pick<Work, 'words' | 'folder'>,
  tasks: readonly string[],
  { jobs = 1, threads }: Pick<TaskChoice, 'jobs' | 'threads'>,
): Promise<void> {
  const { usableCores } = await import('@tomokit/backend-simd');
  const { runLocally } = await import('@tomokit/experiments/node');
  const { removeTaskRecord, writeTaskRecord } = await import('@tomokit/experiments/node/internal');
  for (const task of tasks) await removeTaskRecord(folder, task);
  const share = Math.max(1, Math.floor(usableCores() / Math.min(jobs, tasks.length)));
  const more = threads === undefined && jobs > 1 ? [`--threads=${share}`] : [];
  let ended = 0;
  await withInterrupts(async (signal) => {
    await runLocally(tasks, (task) => commandWith(words, `--run-task=${task}`, ...more), {
      jobs,
      signal,
      onLine: (task, line) => printNote(`[${task}] ${line}`),
      async onEnd(task, ending) {
        if (typeof ending === 'string')
          await writeTaskRecord(folder, task, {
            error: `it was killed by ${ending}, perhaps for lack of memory`,
          });
        printNote(`${task} ${ending === 0 ? 'is done' : 'did not finish'} (${++ended}/${tasks.length})`);
      },
    });
    signal.throwIfAborted();
  });
}

async function submit({ words, folder, plan }: Work, options: TaskChoice): Promise<void> {
  const { submitToSlurm } = await import('@tomokit/experiments/node');
  const { checkSbatchOptions, queuedJobs, removeTaskRecord } =
    await import('@tomokit/experiments/node/internal');
  const { out, sbatch = [] } = options;
  checkSbatchOptions(sbatch);
  const result = `The result will be in ${join(folder, 'gather.log')}`;
  const queued = await queuedJobs(out);
  if (queued.length > 0) {
    return printResult(options, { submitted: false, jobs: queued }, [
      `Nothing was submitted: jobs for ${out} are still in the queue (${queued.join(', ')})`,
      result,
    ]);
  }
  const names = await plan();
  for (const task of names) await removeTaskRecord(folder, task);
  const tasks = names.map((task) => [task, commandWith(words, `--run-task=${task}`)] as const);
  const { array, gather } = await submitToSlurm(
    { out, logs: folder, tasks, gather: commandWith(words, '--gather') },
    options,
  );
  printResult(options, { submitted: true, jobs: [array ?? [], gather].flat(), tasks: names }, [
    `${array ? `Submitted ${countOf(names.length, 'task')} as job ${array}` : 'Every task is done'}; job ${gather} gathers the results`,
    result,
  ]);
}

/** Does the part of the work that the options ask for: all of it here, its submission, one task, or the gathering. */
export async function runWork(work: Work, options: TaskChoice): Promise<void> {
  if (options.runTask !== undefined) return runOne(work, options.runTask);
  if (options.gather) return work.gather();
  const lock = await lockFolder(options.out);
  try {
    if (options.slurm) return await submit(work, options);
    await runHere(work, await work.plan(), options);
    await work.gather();
  } finally {
    await lock.release();
  }
}

/** Why a task has no result. */
export function whyUnfinished(folder: string, task: string, error: string | undefined): string {
  return (
    error ?? `it was cancelled, or ran out of time or memory; see ${task}.log and slurm.log in ${folder}`
  );
}

/** Throws if any task failed. `failures` holds the reason of each. */
export function assertNoFailures(failures: ReadonlyMap<string, string>): void {
  if (failures.size === 0) return;
  const lines = [...failures].map(([task, reason]) => `${task}: ${reason}`);
  const heading = `${countOf(failures.size, 'task')} did not finish; the same command takes up what is left:`;
  throw new TomokitError('bad-input', [heading, ...lines].join('\n  '));
}
