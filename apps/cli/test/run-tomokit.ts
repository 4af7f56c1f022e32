import { vi } from 'vitest';
import { run } from '../src/program.js';

/** Runs a command line in this process, and gives its exit status and what it printed. */
export async function tomokit(...words: (string | number)[]) {
  const printed = { stdout: '', stderr: '' };
  const spies = (['stdout', 'stderr'] as const).map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((text) => Boolean((printed[name] += text))),
  );
  try {
    const status = await run(words.map(String));
    return { status, ...printed };
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}
