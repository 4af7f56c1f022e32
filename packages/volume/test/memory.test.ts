import { afterEach, expect, it, vi } from 'vitest';
import { availableMemoryBytes } from '../src/internal.js';

afterEach(() => vi.unstubAllEnvs());

it.each([{ SLURM_MEM_PER_NODE: '60' }, { SLURM_MEM_PER_CPU: '20', SLURM_CPUS_ON_NODE: '3' }])(
  "keeps to a Slurm job's memory: %o",
  (variables) => {
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    expect(availableMemoryBytes()).toBe(60 * 2 ** 20);
  },
);
