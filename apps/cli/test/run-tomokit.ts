import { vi } from 'vitest';
import { run } from '../src/program.js';

/** Runs `work`, and gives its result as `status` with what it printed. */
export async function capture(work: () => Promise<unknown>) {
  const printed = { stdout: '', stderr: '' };
  const spies = (['stdout', 'stderr'] as const).map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((text) => Boolean((printed[name] += text))),
  );
  try {
    const status = await work();
    return { status, ...printed };
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}

/** Runs a command line in this process. */
export const tomokit = (...words: (string | number)[]) => capture(() => run(words.map(String)));
