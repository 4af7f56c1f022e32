// The checks of the public functions. Nothing below them checks again.
import { TomokitError } from '@tomokit/volume';
import { checkList, checkOptions } from '@tomokit/volume/internal';
import { type Path, toPath } from '@tomokit/volume/node/internal';
import { type TaskName, taskWords } from './tasks/names.js';

/** Checks the task's name, and refuses another task's scoring options, which would be ignored silently. */
export function checkTask(task: TaskName, options: object = {}): TaskName {
  if (!Object.hasOwn(taskWords, task))
    throw new TomokitError(
      'bad-argument',
      `there is no task "${task}": choose from ${Object.keys(taskWords).join(', ')}`,
    );
  const others = Object.values(taskWords).flatMap((other) =>
    other.command === taskWords[task].command ? [] : Object.entries(other.scoringOptions),
  );
  const stray = others.find(([key]) => options[key as keyof object] !== undefined);
  if (stray) throw new TomokitError('bad-argument', `${stray[1]} does not apply to the task ${task}`);
  return task;
}

export function checkScans(scans: readonly Path[]): string[] {
  checkList(scans, 'the scans');
  if (scans.length === 0) throw new TomokitError('bad-argument', 'give at least one scan');
  return scans.map((scan) => toPath(scan, 'a scan'));
}

const counts = ['seeds', 'jobs', 'scansPerJob', 'mostCases'];
const lists = ['cases', 'variants', 'others', 'training', 'notes', 'allow'];

/** Checks the options, and converts the `required` ones to paths. Other packages check what is passed on. */
export function withPaths<Options extends { signal?: AbortSignal }>(
  options: Options,
  ...required: (keyof Options & string)[]
): Options {
  checkOptions(options, `{ ${required.join(', ')} }`);
  options.signal?.throwIfAborted();
  for (const [key, value] of Object.entries(options).filter(([, value]) => value !== undefined)) {
    if (lists.includes(key)) checkList(value as never, `the option ${key}`);
    if (counts.includes(key) && !(Number.isInteger(value) && Number(value) > 0))
      throw new TomokitError('bad-argument', `the option ${key} must be a whole number from 1 up`);
  }
  const paths = required.map((key) => [key, toPath(options[key] as Path, `the option ${key}`)] as const);
  return { ...options, ...Object.fromEntries(paths) };
}
