// Whole processes of the built command line, from start to exit.
import { execFile } from 'node:child_process';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { caseName, readVolume } from '@tomokit/volume-io/node';
import type { Job } from '../job.js';
import { peakMiBOf } from '../memory.js';
import { sconet } from './networks.js';
import type { Task } from './task.js';

export const cli = join(
  createRequire(import.meta.url).resolve('@tomokit/cli/package.json'),
  '../bin/tomokit.js',
);
const profiling = process.execArgv.filter((flag) => flag.startsWith('--cpu-prof'));

function nodeProcess(...args: string[]): Task {
  let peakMiB = 0;
  return {
    async run() {
      const running = promisify(execFile)(process.execPath, [...profiling, ...args]);
      const watch = setInterval(() => (peakMiB = Math.max(peakMiB, peakMiBOf(running.child.pid))), 10);
      await running.finally(() => clearInterval(watch));
    },
    peakMiB: () => peakMiB,
  };
}

export type PredictJob = Job & { model: string; scan: string; program?: string };

export function predictCommand(name: string, job: PredictJob, ...options: string[]): Task & { out: string } {
  const out = `${job.scratch}-out`;
  const backend = ['--backend', job.backend, '--threads', String(job.threads)];
  const task = nodeProcess(
    job.program ?? cli,
    name,
    job.scan,
    '--model',
    job.model,
    '--out',
    out,
    ...backend,
    ...options,
  );
  return {
    ...task,
    out,
    async run(restartClock) {
      await rm(out, { recursive: true, force: true });
      restartClock();
      await task.run(restartClock);
    },
  };
}

/** The check is the same command on a scan that is small enough for the peer. */
export function detect(job: PredictJob & { sample: string }): Task {
  const small = predictCommand('detect', { ...job, scan: job.sample }, '--all-tiles', '--no-skullstrip');
  return {
    ...predictCommand('detect', job),
    async check(restartClock) {
      await small.run(restartClock);
      const { data } = await readVolume(join(small.out, caseName(job.sample), 'probability.nii.gz'));
      // An untrained model gives nearly the same everywhere, so only the variation is compared.
      return [Float32Array.from(data, (probability) => probability - data[0])];
    },
  };
}

/** The peer is the network alone, so that is what is checked. */
export function segment(job: PredictJob & { cloud: string; dense?: boolean }): Task {
  return {
    ...predictCommand('segment', job, ...(job.dense ? ['--dense'] : [])),
    check: async (restartClock) => (await (await sconet(job)).run(restartClock)) ?? [],
  };
}

type CommandJob = PredictJob & { command: string; repeats?: number };

export function command(job: CommandJob): Task {
  const task = predictCommand(job.command, job);
  return {
    ...task,
    async run(restartClock) {
      for (let i = 0; i < (job.repeats ?? 1); i++) await task.run(i ? () => {} : restartClock);
    },
  };
}

export const earlierCommand = (job: CommandJob & { earlier: string }): Task =>
  command({ ...job, program: join(job.earlier, 'apps/cli/bin/tomokit.js') });

export async function cohortCommand(job: CommandJob & { cases: number }): Promise<Task> {
  const scan = `${job.scratch}-scans`;
  await mkdir(scan);
  for (let i = 0; i < job.cases; i++) await copyFile(job.scan, join(scan, `case-${i}.nii.gz`));
  return command({ ...job, scan });
}

export const info = ({ scan }: { scan: string }): Task => nodeProcess(cli, 'info', scan);
export const help = (): Task => nodeProcess(cli, '--help');
export const bareNode = (): Task => nodeProcess('--eval', '0');
