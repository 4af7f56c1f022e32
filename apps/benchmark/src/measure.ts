import { mkdtemp, rm } from 'node:fs/promises';
import { cpus } from 'node:os';
import { join } from 'node:path';
import type { BackendName } from '@tomokit/backends';
import { startContender } from './contender.js';
import type { Job } from './job.js';
import type { Input, Sources } from './inputs.js';
import { type Entrant, type Timing, race, spreadOf } from './race.js';
import { openTask } from './tasks/index.js';
import { type Cost, type Limits, type Settings, type Side, type Workload, node } from './workload.js';

export interface Setup extends Omit<Sources, 'scratch'> {
  readonly backend: BackendName;
  readonly kernels?: string;
  readonly threads: number;
  readonly peers?: string;
  /** A built checkout of another commit. */
  readonly earlier?: string;
  /** A second Node, on which our side runs too. */
  readonly node?: string;
  readonly runs?: number;
  readonly wholeWindow?: boolean;
}

export interface Outcome {
  readonly name: string;
  readonly title: string;
  /** The machine, and which inputs were generated. */
  readonly conditions: string;
  /** Why there are no times. */
  readonly failure?: string;
  readonly ours?: Timing;
  readonly otherNode?: Timing;
  readonly rivals: Timing[];
  readonly limits?: Limits;
  /** Why meeting the target would mean nothing. */
  readonly caveat?: string;
  readonly cost?: Cost;
}

const ourSide = ({ ours, backend, threads }: Workload) =>
  node('tomokit', ours, { backend, threads, target: null });

export const availableRivals = ({ rivals }: Workload, setup: Setup): Side[] =>
  rivals.filter(({ needs }) => !needs || setup[needs]);

/** The files' names stay out, as they may identify a patient. */
function conditionsOf({ backend, kernels, threads, head, ct, aneurysmModel, organModel }: Setup): string {
  const scan = (given?: string) => (given ? 'a given scan' : 'a phantom');
  const model = (given?: string) => (given ? 'given' : 'untrained');
  return (
    `${cpus()[0].model.trim()}; threads: ${threads}; backend: ${backend}${backend === 'simd' ? `, ${kernels}` : ''}; head: ${scan(head)}; CT: ${scan(ct)}; ` +
    `aneurysm model: ${model(aneurysmModel)}; organ model: ${model(organModel)}`
  );
}

function caveatOf(workload: Workload, setup: Setup): string | undefined {
  if (workload.needsOrganModel && !setup.organModel) return 'untrained model';
  return availableRivals(workload, setup).length < workload.rivals.length ? 'a rival is absent' : undefined;
}

async function withPaths(settings: Settings = {}, sources: Sources): Promise<Settings> {
  const made: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(settings))
    made[key] = typeof value === 'function' ? await (value as Input)(sources) : value;
  return made;
}

/** Makes the inputs, and lends `use` a job for each side. */
async function withJobs<Value>(
  workload: Workload,
  sides: readonly Side[],
  setup: Setup,
  use: (jobs: Job[]) => Promise<Value>,
): Promise<Value> {
  const { peers, earlier, wholeWindow } = setup;
  const folder = await mkdtemp(join(setup.folder, 'run-'));
  const sources = { ...setup, scratch: folder };
  try {
    const shared = { ...(await withPaths(workload.settings, sources)), peers, earlier, wholeWindow };
    const jobs: Job[] = [];
    for (const { task, settings, backend = setup.backend, threads = setup.threads } of sides) {
      const own = { task, backend, threads, scratch: join(folder, String(jobs.length)) };
      jobs.push({ calls: workload.calls ?? 1, ...shared, ...(await withPaths(settings, sources)), ...own });
    }
    return await use(jobs);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** A failure is part of the outcome, so that a long run goes on. */
export async function measure(name: string, workload: Workload, setup: Setup): Promise<Outcome> {
  const { title, limits, cost } = workload;
  const about = {
    name,
    title,
    conditions: conditionsOf({ ...setup, backend: workload.backend ?? setup.backend }),
  };
  const rivals = availableRivals(workload, setup);
  const isChecked = rivals.some(({ tolerance }) => tolerance !== null);
  const ours = { ...ourSide(workload), ...(!isChecked && { tolerance: null }) };
  const otherNode = { ...ours };
  const sides = [ours, ...rivals, ...(setup.node ? [otherNode] : [])];
  const programOf = (side: Side) =>
    side.language === 'python'
      ? join(setup.peers!, 'bin/python')
      : side === otherNode
        ? setup.node!
        : process.execPath;
  try {
    const [first, ...others] = await withJobs(workload, sides, setup, async (jobs) => {
      const entrants = sides.map((side, i): Entrant => ({
        side,
        contender: startContender(programOf(side), side, jobs[i]),
      }));
      try {
        return await race({ ...workload, runs: setup.runs ?? workload.runs }, entrants);
      } finally {
        await Promise.all(entrants.map(({ contender }) => contender.stop()));
      }
    });
    return {
      ...about,
      ours: first,
      rivals: others.slice(0, rivals.length),
      otherNode: others[rivals.length],
      limits,
      caveat: caveatOf(workload, setup),
      cost,
    };
  } catch (error) {
    return { ...about, rivals: [], failure: (error as Error).message };
  }
}

/** Runs our side in this very process, for a profiler. It gives the median of the times. */
export function measureAlone(workload: Workload, setup: Setup): Promise<number> {
  return withJobs(workload, [ourSide(workload)], setup, async ([job]) => {
    const task = await openTask(job);
    const seconds: number[] = [];
    while (seconds.length < (setup.runs ?? workload.runs ?? 3)) {
      seconds.push((await task('time')).seconds);
      console.error(`  ${seconds.at(-1)!.toPrecision(4)} s`);
    }
    return spreadOf(seconds).median;
  });
}
