import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { wholeNumber } from '../options.js';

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

/** A task, and the job that gathers, are the user's own command with one of these in it. */
const runTaskOption = new Option('--run-task <name>').hideHelp();
const gatherOption = new Option('--gather').hideHelp();

export const slurmOptions = [
  slurmOption,
  sbatchOption,
  requeuesOption,
  runTaskOption,
  gatherOption,
] as Option[];

export interface TaskChoice {
  readonly out: string;
  readonly json?: boolean;
  readonly threads?: number;
  readonly jobs?: number;
  readonly slurm?: boolean;
  readonly sbatch?: readonly string[];
  readonly maxRequeues?: number;
  readonly runTask?: string;
  readonly gather?: boolean;
}

/** The words that the user gave, from the command's name on. */
export const wordsOf = ({ parent }: Pick<CommandUnknownOpts, 'parent'>): string[] => parent!.args;
