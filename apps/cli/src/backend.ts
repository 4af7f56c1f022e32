import type { ActiveBackend, BackendName, KernelTarget } from '@tomokit/backends';
import { countOf } from '@tomokit/runs/node/internal';
import { printNote } from './output.js';

export interface BackendChoice {
  readonly backend: BackendName | 'auto' | `simd:${KernelTarget}`;
  readonly threads?: number;
}

const kernelNames = { avx512: 'AVX-512', avx2: 'AVX2', wasm: 'WebAssembly' };

/** What a backend computes on, as in "AVX2, 2 threads". */
export function describeDevice({ threads, device, software, kernels }: ActiveBackend): string {
  return [
    kernels && kernelNames[kernels],
    device,
    software && 'a slow software adapter',
    countOf(threads, 'thread'),
  ]
    .filter(Boolean)
    .join(', ');
}

/** Loads the backend that `--backend` and `--threads` name, and says so. */
export async function startBackend({
  backend = 'auto',
  threads,
}: Partial<BackendChoice>): Promise<ActiveBackend> {
  const { useBackend } = await import('@tomokit/backends');
  const [name, kernels] = backend.split(':') as [BackendName | 'auto', KernelTarget?];
  const active = await useBackend(name, { threads, kernels, tuneEngine: true });
  const hint = active.whyNoGpu ? ' (no GPU is usable: `tomokit doctor` says why)' : '';
  printNote(`Backend: ${active.name}, ${describeDevice(active)}${hint}`);
  return active;
}
