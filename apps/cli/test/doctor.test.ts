import { backendNames } from '@tomokit/backends';
import * as node from '@tomokit/backends/node';
import { expect, it, vi } from 'vitest';
import { tomokit } from './run-tomokit.js';

vi.mock('@tomokit/backends/node', { spy: true });

it('doctor --json measures each backend that loads, and gives the reason for the others', async () => {
  const { status, stdout } = await tomokit('doctor', '--json', '--threads', 1);
  const { backends, usableCores, memoryBytes, versions } = JSON.parse(stdout);
  expect(status).toBe(0);
  expect(backends.map(({ name }) => name)).toEqual(backendNames);
  expect(backends.slice(0, 3)).toMatchObject(Array(3).fill({ works: true, threads: 1 }));
  for (const { works, gflops, reason } of backends) expect(works ? gflops : reason.length).toBeGreaterThan(0);
  expect(Math.min(usableCores, memoryBytes)).toBeGreaterThan(0);
  expect(versions.node).toBe(process.versions.node);
});

it('doctor prints a line for each backend, and fails only if none works', async () => {
  const broken = { name: 'simd', works: false, reason: 'it crashed (SIGILL)' };
  const gpu = { name: 'webgpu', works: true, gflops: 5432, threads: 2, device: 'a card', software: false };
  node.examineBackends.mockResolvedValueOnce([broken, gpu]).mockResolvedValueOnce([broken]);
  const { status, stdout } = await tomokit('doctor');
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /simd +unavailable +it crashed \(SIGILL\)\nwebgpu +5400 GFLOP\/s +a card, 2 threads/,
  );
  expect(stdout).toContain('auto takes webgpu');
  expect((await tomokit('doctor')).status).toBe(1);
});
