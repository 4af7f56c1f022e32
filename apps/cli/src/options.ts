import { Argument, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import type { BackendName } from '@tomokit/backends';
import type { TaskName } from '@tomokit/runs/node';
import { tasks } from '@tomokit/runs/node/internal';

export const taskNames = Object.keys(tasks) as TaskName[];

// Copied from @tomokit/backends, since importing that would load TensorFlow.js even for `--help`.
const backendNames = [
  'simd',
  'wasm',
  'cpu',
  'tensorflow',
  'webgpu',
] as const satisfies readonly BackendName[];

/** A parser for an option whose number must pass `isValid`. `expected` completes "It must be". */
export function numberWhere(isValid: (value: number) => boolean, expected: string): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (text.trim() !== '' && Number.isFinite(value) && isValid(value)) return value;
    throw new InvalidArgumentError(`It must be ${expected}.`);
  };
}

/** A parser for an option that takes a whole number. */
export function wholeNumber(least: number, most = 2 ** 31 - 1): (text: string) => number {
  return numberWhere(
    (n) => Number.isInteger(n) && n >= least && n <= most,
    `a whole number from ${least} to ${most}`,
  );
}

export const taskArgument = new Argument('<task>', 'which pipeline').choices(taskNames);

/** The tasks that have synthetic scans and a starter model. */
export const paperTasks = ['aneurysm', 'organs'] as const;
export const paperTaskArgument = new Argument('<task>', 'which pipeline').choices(paperTasks);
export type PaperTask = (typeof paperTasks)[number];

export const jsonOption = new Option('--json', 'print the result as JSON');

export const backendOption = new Option(
  '--backend <name>',
  'what computes; auto takes a GPU where it will be quicker, else simd',
)
  .choices(['auto', ...backendNames, 'simd:avx512', 'simd:avx2', 'simd:wasm'] as const)
  .default('auto' as const);

export const threadsOption = new Option('--threads <count>', 'CPU threads (default: all cores)').argParser(
  wholeNumber(1, 256),
);

export const seedOption = new Option('--seed <number>', 'seed of every random draw')
  .argParser(wholeNumber(0, 2 ** 32 - 1))
  .default(0);

/** The text for `addHelpText('after', …)`. */
export function example(...commands: string[]): string {
  return `\nExample:\n${commands.map((command) => `  ${command}`).join('\n')}`;
}

export const presetOption = new Option(
  '--preset <name>',
  'the recipe: default, paper or tiny; for aneurysms also large; for organs also sconet, paper-64, paper-window, paper-64-window, and the baselines unet-2d, unet-3d, swin-unetr-v2 and impulse, each also with -tiny; for segmentation, default or nnunet',
).default('default');

/** The help text for a command's model argument. */
export const modelHelp = (starter: string): string =>
  `a model file, an nnU-Net's folder or zip, or a name from \`tomokit model list\`, such as ${starter}`;

export const scansArgument = new Argument(
  '<scans...>',
  'NIfTI, NRRD or MetaImage files, DICOM folders, folders of scans, or data sets',
);
