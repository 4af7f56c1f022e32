import { readFileSync } from 'node:fs';
import { getBackend } from '@tensorflow/tfjs-core';
import { readJob } from '../jobs.js';
import { countOf } from '../listeners.js';
import { readModel } from '../models.js';
import { tasks } from '../tasks/index.js';
import { runFiles } from '../training/files.js';
import { type Arm, type Plan, casesNamed, studyJobsIn } from './plan.js';
import type { Cost } from './studying.js';

const jobOf = ({ variant }: Arm): string => `${variant.name}-cost`;

/** Peak memory. On Linux a child's `maxRSS` starts from its parent's, so `VmHWM` is read instead. */
const peakBytes = (): number =>
  1024 *
  (process.platform === 'linux'
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1])
    : process.resourceUsage().maxRSS);

/** Measures a variant's inference on the first test scan. As a job of its own, it has its own peak memory. */
export async function measureCost(plan: Plan, job: string): Promise<Partial<Cost>> {
  const [{ folder, fold }] = plan.arms.find((arm) => jobOf(arm) === job)!.runs;
  const [entry] = casesNamed(plan, fold.test);
  const active = await plan.options.startBackend?.();
  const studying = await tasks[plan.task].studying();
  return {
    ...(await studying.measureCost!(await readModel(runFiles(folder).model), entry)),
    peakBytes: plan.options.commandOf && peakBytes(),
    backend: active ? `${active.name}, ${countOf(active.threads, 'thread')}` : getBackend(),
  };
}

/** Each variant's inference cost, by name. They run one after another, so that the timings are comparable. */
export async function measureCosts(
  { options }: Plan,
  arms: readonly Arm[],
  runJobs: (jobs: readonly string[]) => Promise<void>,
  failures: Map<string, string>,
): Promise<Map<string, Cost>> {
  const jobs = new Map(arms.map((arm) => [arm.variant.name, jobOf(arm)]));
  await runJobs([...jobs.values()]);
  const costs = new Map<string, Cost>();
  for (const [name, job] of jobs) {
    const cost = await readJob<Cost>(studyJobsIn(options.out), job);
    if (typeof cost === 'string') failures.set(job, cost);
    else costs.set(name, cost);
  }
  return costs;
}
