// What the checks that give each training the same processor time share.
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { URL } from 'node:url';
import { useBackend } from '@tomokit/backends';

export const clockUrl = new URL('processor-clock.js', import.meta.url).href;

/** Does `work` on one thread, and by the processor's clock. */
export async function onProcessorClock(work) {
  await useBackend('simd', { tuneEngine: true, threads: 1 });
  await import(clockUrl);
  return work();
}

/** The content of a JSON file, which `measure` gives only once, so that a check resumes with the same steps. */
export async function measuredOnce(path, measure) {
  if (!existsSync(path)) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.part`, JSON.stringify(await measure(), null, 2));
    await rename(`${path}.part`, path);
  }
  return JSON.parse(await readFile(path, 'utf8'));
}

/** A finished run's steps, and their time without that of preparing the cases before the first. */
export async function readEffort(run) {
  const lines = (await readFile(join(run, 'metrics.jsonl'), 'utf8')).trim().split('\n');
  const [first, last] = [lines[0], lines.at(-1)].map((line) => JSON.parse(line));
  return { steps: last.step, seconds: last.seconds - first.seconds };
}

export const describeEffort = ({ steps, seconds }) => `${steps} steps in ${seconds.toFixed(0)} s`;
