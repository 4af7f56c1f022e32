import { readFileSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs-core';
import * as backends from '@tomokit/backends';
import { afterEach, expect, it, vi } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';

vi.mock('@tomokit/backends', { spy: true });
const { useBackend } = await vi.importActual('@tomokit/backends');
afterEach(() => backends.useBackend.mockImplementation(useBackend).mockClear());

const worksGiven = () => backends.useBackend.mock.calls.flatMap(([, options]) => options.work ?? []);

it('stays on the CPU for a small job and says why, and asks nothing when a backend is named', async () => {
  const { at } = await smallCohort();
  const train = (...more) =>
    tomokit('train', 'aneurysm', at('manifest.csv'), '--preset=tiny', '--threads=1', ...more);
  const { stderr } = await train('--steps=2', '--out', at('a'));
  expect(stderr).toMatch(/^Backend: simd.*\n[^]*On the CPU: the job is too small/);
  await train('--steps=4', '--out', at('b'));
  await train('--steps=2', '--out', at('c'), '--backend=simd');
  const [two, four, ...others] = worksGiven();
  expect([four.multiplyAdds / two.multiplyAdds, others]).toEqual([2, []]);
  expect(readFileSync(at('a', 'model.safetensors'))).toEqual(readFileSync(at('c', 'model.safetensors')));
});

it('trains and predicts on what auto chooses, which it asks once for a cohort', async () => {
  const { at } = await smallCohort();
  // wasm stands in for a GPU that wins.
  backends.useBackend.mockImplementation((name, options) =>
    useBackend(name === 'auto' ? 'wasm' : name, options),
  );
  await tomokit('train', 'aneurysm', at('manifest.csv'), '--preset=tiny', '--steps=1', '--out', at('run'));
  expect(JSON.parse(readFileSync(at('run', 'run.json'), 'utf8')).starts).toMatchObject([{ backend: 'wasm' }]);

  const detect = (out, ...scans) =>
    tomokit(
      'detect',
      ...scans.map((name) => at(name)),
      '--model',
      at('run', 'model.safetensors'),
      '--out',
      at(out),
      '--threads=1',
    );
  await detect('one', 'p0.nii.gz');
  const { status, stderr } = await detect('two', 'p0.nii.gz', 'p1.nii.gz');
  expect([status, tf.getBackend(), stderr]).toEqual([0, 'wasm', expect.stringContaining('Backend: wasm')]);
  // Both are finished, so there is no work.
  await detect('two', 'p0.nii.gz', 'p1.nii.gz');
  const [, one, two, ...others] = worksGiven();
  expect([two.multiplyAdds / one.multiplyAdds, others]).toEqual([2, []]);
});
