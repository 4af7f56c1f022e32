// The checks of the public functions. Nothing below them checks again.
import { TomokitError } from '@tomokit/volume';
import { checkList, checkOptions } from '@tomokit/volume/internal';
import { type Path, toPath } from '@tomokit/volume/node/internal';
import { type TaskName, tasks } from './tasks/index.js';

export function checkTask(task: TaskName): TaskName {
  if (Object.hasOwn(tasks, task)) return task;
  throw new TomokitError(
    'bad-argument',
    `there is no task "${task}": choose from ${Object.keys(tasks).join(', ')}`,
  );
}

export function checkScans(scans: readonly Path[]): string[] {
  checkList(scans, 'the scans');
  if (scans.length === 0) throw new TomokitError('bad-argument', 'give at least one scan');
  return scans.map((scan) => toPath(scan, 'a scan'));
}

/** The options, with these ones checked as paths. */
export function withPaths<Options extends { signal?: AbortSignal }>(
  options: Options,
  ...required: (keyof Options & string)[]
): Options {
  checkOptions(options, `{ ${required.join(', ')} }`);
  options?.signal?.throwIfAborted();
  const paths = required.map((key) => [key, toPath(options?.[key] as Path, `the option ${key}`)] as const);
  return { ...options, ...Object.fromEntries(paths) };
}
