import type { ActiveBackend, BackendName } from '@tomokit/backends';
import { countOf, printNote } from './output.js';

export interface BackendChoice {
  readonly backend: BackendName;
  readonly threads?: number;
}

/** Loads the backend that `--backend` and `--threads` name, and says so. */
export async function startBackend({ backend, threads }: BackendChoice): Promise<ActiveBackend> {
  const { useBackend } = await import('@tomokit/backends');
  const active = await useBackend(backend, { threads, tuneEngine: true });
  printNote(`Backend: ${active.name}, ${countOf(active.threads, 'thread')}`);
  return active;
}
