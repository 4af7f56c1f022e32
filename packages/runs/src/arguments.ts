// The checks of the public functions. Nothing below them checks again.
import { TomokitError } from '@tomokit/volume';
import { checkList, checkOptions } from '@tomokit/volume/internal';
import { type Path, toPath } from '@tomokit/volume/node/internal';
import { type TaskName, taskWords } from './tasks/names.js';

/** Refuses the other task's options too, which would be passed over. */
export function checkTask(task: TaskName, options: object = {}): TaskName {
  if (!Object.hasOwn(taskWords, task))
    throw new TomokitError(
      'bad-argument',
      `there is no task "${task}": choose from ${Object.keys(taskWords).join(', ')}`,
    );
  const others = Object.values(taskWords).flatMap((other) =>
    other === taskWords[task] ? [] : Object.entries(other.scoringOptions),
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
