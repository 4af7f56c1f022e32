import type { ActiveBackend, BackendName, KernelTarget, Work } from '@tomokit/backends';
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

/** Set while `auto` is the choice. */
let auto: { readonly threads?: number; name: BackendName; whyNoGpu?: string } | undefined;

const printBackend = (active: ActiveBackend) =>
  printNote(`Backend: ${active.name}, ${describeDevice(active)}`);

/** Loads the backend that `--backend` and `--threads` name, and says so. `auto` starts as `simd`. */
export async function startBackend({
  backend = 'auto',
  threads,
}: Partial<BackendChoice>): Promise<ActiveBackend> {
  const { useBackend } = await import('@tomokit/backends');
  auto = backend === 'auto' ? { threads, name: 'simd' } : undefined;
  const [name, kernels] = (auto?.name ?? backend).split(':') as [BackendName, KernelTarget?];
  const active = await useBackend(name, { threads, kernels, tuneEngine: true });
  printBackend(active);
  return active;
}

/** With `auto`, picks the backend for a model's workload. Prints any change, or why no GPU is used. */
export async function chooseBackend(work: Work): Promise<void> {
  if (!auto) return;
  const { useBackend } = await import('@tomokit/backends');
  const active = await useBackend('auto', { threads: auto.threads, tuneEngine: true, work });
  const { name, whyNoGpu } = active;
  if (name !== auto.name) printBackend(active);
  if (whyNoGpu && whyNoGpu !== auto.whyNoGpu) printNote(`On the CPU: ${whyNoGpu}`);
  Object.assign(auto, { name, whyNoGpu });
}
