import type { ActiveBackend, BackendName } from '@tomokit/backends';
import { countOf, printNote } from './output.js';

export interface BackendChoice {
  readonly backend: BackendName | 'auto';
  readonly threads?: number;
}

/** What a backend computes on, as in "CPU, 2 threads". */
export function describeDevice({ threads, device, software }: ActiveBackend): string {
  return [device, software && 'a slow software adapter', countOf(threads, 'thread')]
    .filter(Boolean)
    .join(', ');
}

/** Loads the backend that `--backend` and `--threads` name, and says so. */
export async function startBackend({ backend, threads }: BackendChoice): Promise<ActiveBackend> {
  const { useBackend } = await import('@tomokit/backends');
  const active = await useBackend(backend, { threads, tuneEngine: true });
  const hint = active.whyNoGpu ? ' (no GPU is usable: `tomokit doctor` says why)' : '';
  printNote(`Backend: ${active.name}, ${describeDevice(active)}${hint}`);
  return active;
}
