import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { afterEach, expect, it, vi } from 'vitest';
import { autoChoice, examineBackends } from '../src/node.js';

/** Makes `code` the only TensorFlow addon that a new process finds. */
function installAddon(code?: string) {
  const folder = scratchFolder();
  vi.stubEnv('NODE_PATH', folder);
  if (code === undefined) return;
  mkdirSync(join(folder, '@tensorflow/tfjs-node'), { recursive: true });
  writeFileSync(join(folder, '@tensorflow/tfjs-node/index.js'), code);
}

afterEach(() => void vi.unstubAllEnvs());

it.each([
  ['is absent', undefined, /not installed: run `npm install @tensorflow\/tfjs-node-gpu`/],
  ['throws', 'throw new Error("no\\nlibcuda")', /did not load \(no libcuda\); rebuild it, or try simd/],
  ['is killed', 'process.kill(process.pid, "SIGKILL")', /crashed \(SIGKILL\)/],
  ['exits', 'console.error("no AVX"); process.exit(3)', /crashed \(exit status 3\): no AVX/],
])('gives the reason when an addon %s', async (_, code, reason) => {
  installAddon(code);
  expect(await examineBackends({ names: ['tensorflow'] })).toEqual([
    { name: 'tensorflow', works: false, reason: expect.stringMatching(reason) },
  ]);
});

it('gives up on a backend that hangs, and can be cancelled', async () => {
  installAddon('Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0)');
  const names = ['tensorflow'];
  expect(await examineBackends({ names, timeoutSeconds: 0.5 })).toMatchObject([
    { reason: 'it gave no answer in 0.5 s' },
  ]);
  await expect(examineBackends({ names, signal: AbortSignal.timeout(200) })).rejects.toThrow(/abort/);
});

it("foretells auto's choice", () => {
  const simd = { name: 'simd', works: true, gflops: 400 };
  const choiceWith = (gpu) => autoChoice([simd, { name: 'webgpu', works: true, gflops: 5000, ...gpu }]);
  const gpus = [{ works: false }, { software: true }, { gflops: 500 }, {}];
  expect(gpus.map(choiceWith)).toEqual(['simd', 'simd', 'simd', 'webgpu']);
});
