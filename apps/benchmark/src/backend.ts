import { type ActiveBackend, type BackendName, useBackend } from '@tomokit/backends';

/** Starts a backend as the command line does. */
export function startBackend(name: BackendName, threads?: number): Promise<ActiveBackend> {
  return useBackend(name, { threads, tuneEngine: true });
}
