import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { TomokitError } from '@tomokit/volume';
import { slurmScript } from '../slurm-script.js';

/** The commands that `submitToSlurm` queues as a job array, and where their logs go. */
export interface SlurmWork {
  /** The folder of results, whose path tells this work's jobs from others. */
  readonly out: string;
  /** Where each task's `NAME.log` goes, and `slurm.log` with Slurm's own messages. */
  readonly logs: string;
  /** Each task's name, with its program and arguments. */
  readonly tasks: readonly (readonly [name: string, command: readonly string[]])[];
  /** The command that runs once every task has ended, whether or not it succeeded. */
  readonly gather: readonly string[];
}

/** The options of `submitToSlurm`. */
export interface SlurmOptions {
  /** Options of sbatch for every job, each in one word, as in `--time=2:00:00`. */
  readonly sbatch?: readonly string[];
  /** How many tasks may run at once. Default: all. */
  readonly jobs?: number;
  /** How often a task may go back in the queue for lack of time. Default 20. */
  readonly maxRequeues?: number;
}

/** The jobs that `submitToSlurm` queued. */
export interface Submitted {
  /** The jobs' ids. There is no array if there are no tasks. */
  readonly array?: string;
  readonly gather: string;
}

const warningSeconds = 120;
const ownOptions = [
  'array',
  'dependency',
  'job-name',
  'output',
  'error',
  'open-mode',
  'wrap',
  'wait',
  'clusters',
  'test-only',
];

const slurmLog = 'slurm.log';

/** Slurm reads % in a file's name as a pattern, unless the name has a backslash, which it then removes. */
const literalPath = (path: string): string =>
  path.includes('\\') ? path.replaceAll('\\', '\\\\') : path.replaceAll('%', '%%');

async function slurm(program: string, words: readonly string[], input = ''): Promise<string> {
  const running = promisify(execFile)(program, words);
  // A program that refuses its options ends without reading, and its own message is the one to show.
  running.child.stdin!.on('error', () => {}).end(input);
  try {
    return (await running).stdout.trim();
  } catch (cause) {
    const { code, stderr } = cause as { code?: string; stderr?: string };
    const reason =
      code === 'ENOENT' ? "it is not on the PATH: run this on the cluster's login node" : stderr?.trim();
    throw new TomokitError('backend', `${program} failed: ${reason}`, { cause });
  }
}

/** Throws unless each is a long option of sbatch that the submission does not need for itself. */
export function checkSbatchOptions(options: readonly string[]): void {
  for (const option of options) {
    const name = /^--([a-z][a-z-]+)(=|$)/.exec(option)?.[1];
    if (name === undefined)
      throw new TomokitError('bad-argument', `write an option of sbatch as in time=2:00:00, not "${option}"`);
    if (ownOptions.includes(name))
      throw new TomokitError('bad-argument', `sbatch's --${name} cannot be changed`);
  }
}

async function jobName(out: string): Promise<string> {
  return `tomokit-${createHash('sha256')
    .update(await realpath(out))
    .digest('hex')
    .slice(0, 12)}`;
}

/** The ids of the jobs for this folder of results that are queued or running. */
export async function queuedJobs(out: string): Promise<string[]> {
  const listed = await slurm('squeue', [
    '--all',
    '--noheader',
    '--format=%F',
    `--name=${await jobName(out)}`,
  ]);
  return [...new Set(listed.split(/\s+/).filter(Boolean))].sort();
}

/** Submits a job array of the tasks, and a job that depends on it to gather them. */
export async function submitToSlurm(
  { out, logs, tasks, gather }: SlurmWork,
  { sbatch = [], jobs, maxRequeues = 20 }: SlurmOptions = {},
): Promise<Submitted> {
  checkSbatchOptions(sbatch);
  await mkdir(logs, { recursive: true });
  const name = await jobName(out);
  const script = { cwd: process.cwd(), logs: await realpath(logs), maxRequeues };
  // The script opens each task's log. What Slurm itself says, such as that memory ran out, goes here.
  const messages = literalPath(join(script.logs, slurmLog));
  const words = [
    '--parsable',
    '--requeue',
    `--signal=B:USR1@${warningSeconds}`,
    ...sbatch,
    `--job-name=${name}`,
    `--output=${messages}`,
    '--open-mode=append',
  ];
  const submit = async (its: SlurmWork['tasks'], more: readonly string[]): Promise<string> =>
    (
      await slurm('sbatch', [...words, ...more], slurmScript(its, { ...script, isArray: its === tasks }))
    ).split(';')[0];

  if (tasks.length === 0) return { gather: await submit([['gather', gather]], []) };
  const array = await submit(tasks, [`--array=0-${tasks.length - 1}${jobs === undefined ? '' : `%${jobs}`}`]);
  try {
    return { array, gather: await submit([['gather', gather]], [`--dependency=afterany:${array}`]) };
  } catch (error) {
    await slurm('scancel', [array]);
    throw error;
  }
}
