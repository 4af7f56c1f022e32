import { fileURLToPath } from 'node:url';
import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import type { ActiveBackend } from '@tomokit/backends';
import type { BackendOptions, JobOptions, Listeners, Work } from '@tomokit/runs/node';
import { countOf } from '@tomokit/runs/node/internal';
import { type BackendChoice, startBackend } from './backend.js';
import { wholeNumber } from './options.js';
import { printResult } from './output.js';
import { withResuming } from './progress.js';

const slurmOption = new Option('--slurm', 'submit a job array, and a job that gathers its results');

const sbatchOption = new Option(
  '--sbatch <option>',
  'for every job, as in time=4:00:00 or gres=gpu:1; may be repeated',
)
  .argParser((option, earlier: string[] = []) => [
    ...earlier,
    option.startsWith('-') ? option : `--${option}`,
  ])
  .implies({ slurm: true });

const requeuesOption = new Option(
  '--max-requeues <count>',
  'how often a Slurm task that runs out of time goes back in the queue (default: 20)',
).argParser(wholeNumber(0, 1000));

/** A job runs the user's own command line, with one of these hidden options added. */
const runJobOption = new Option('--run-task <name>').hideHelp();
const gatherOption = new Option('--gather').hideHelp();

export const slurmOptions = [
  slurmOption,
  sbatchOption,
  requeuesOption,
  runJobOption,
  gatherOption,
] as Option[];

export interface JobChoice extends Partial<BackendChoice> {
  readonly out: string;
  readonly json?: boolean;
  readonly jobs?: number;
  readonly slurm?: boolean;
  readonly sbatch?: readonly string[];
  readonly maxRequeues?: number;
  readonly runTask?: string;
  readonly gather?: boolean;
}

/** The user's command-line arguments, from the subcommand's name on. */
export const wordsOf = ({ parent }: Pick<CommandUnknownOpts, 'parent'>): string[] => parent!.args;

const program = fileURLToPath(new URL('../bin/tomokit.js', import.meta.url));

/** As the options ask, runs all the work here, submits it to Slurm, runs one job, or gathers the results. */
export async function runWork<Result>(
  [name, ...words]: readonly string[],
  options: JobChoice,
  create: (options: JobOptions & BackendOptions & Listeners) => Promise<Work<Result>>,
  show: (result: Result) => void | Promise<void>,
): Promise<void> {
  const { usableCores } = await import('@tomokit/backend-simd');
  const commandWith = (...more: string[]) => [
    process.execPath,
    program,
    name,
    ...more,
    ...words.filter((word) => word !== '--gather'),
  ];
  // Jobs on one machine share its cores.
  const share = (atOnce: number) =>
    options.threads === undefined && atOnce > 1
      ? [`--threads=${Math.max(1, Math.floor(usableCores() / atOnce))}`]
      : [];
  const commandOf = (job: string, atOnce: number) => commandWith(`--run-task=${job}`, ...share(atOnce));

  let backend: Promise<ActiveBackend> | undefined;
  await withResuming(name, async (listeners) => {
    const work = await create({
      ...listeners,
      commandOf,
      startBackend: () => (backend ??= startBackend(options)),
    });
    if (options.runTask !== undefined) return work.runJob(options.runTask);
    if (options.gather) return show(await work.gather());
    if (!options.slurm) return show(await work.run());
    const { log, ...queued } = await work.submit({ ...options, gather: commandWith('--gather') });
    const { submitted, jobs, tasks = [] } = queued;
    const array =
      tasks.length > 0
        ? `Submitted ${countOf(tasks.length, 'task')} as job ${jobs[0]}`
        : 'Every task is done';
    printResult(options, queued, [
      submitted
        ? `${array}; job ${jobs.at(-1)} gathers the results`
        : `Nothing was submitted: jobs for ${options.out} are still in the queue (${jobs.join(', ')})`,
      `The result will be in ${log}`,
    ]);
  });
}
