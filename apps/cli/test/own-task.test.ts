import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { scratchFolder } from '@tomokit/testing';
import { testBackends } from '@tomokit/testing/backends';
import { loadOnnx, uniformValues } from '@tomokit/testing/onnx';
import { readLabelMap } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';

const example = (name, ...words) =>
  promisify(execFile)(process.execPath, [resolve(import.meta.dirname, '../../../examples', name), ...words]);

it("runs and exports the model that a lab's own program saves", async () => {
  const [backend] = testBackends;
  // A slow backend only shows that it runs.
  const steps = backend === 'simd' ? 60 : 2;
  const folder = scratchFolder();
  const [data, model, results] = ['data', 'model.safetensors', 'results'].map((name) => join(folder, name));
  await example('synthetic-task.js', data);
  const { stdout } = await example('own-task.js', data, folder, backend, String(steps));
  const scores = [...stdout.matchAll(/Dice (\S+)/g)].map(([, score]) => Number(score));
  expect(scores).toHaveLength(3);
  if (backend === 'simd') expect(Math.min(...scores)).toBeGreaterThan(0.85);

  const channels = [0, 1].map((i) => join(data, `imagesTr/case-5_000${i}.nii.gz`));
  const segment = (...scans) =>
    tomokit('segment', ...scans, '--model', model, '--out', results, '--backend', backend);
  expect((await segment(channels[0])).stderr).toContain('channel 1 (PET) is missing');
  expect((await segment(...channels)).status).toBe(0);
  const [theirs, ours] = await Promise.all(
    [join(results, 'case-5'), folder].map((place) => readLabelMap(join(place, 'labels.nii.gz'))),
  );
  expect([theirs.affine, theirs.data]).toEqual([ours.affine, ours.data]);

  expect((await tomokit('model', 'info', model)).stdout).toMatch(/segmentation.*unet3d.*PET/s);
  await tomokit('model', 'export', model, '--onnx', `${model}.onnx`);
  const run = await loadOnnx(readFileSync(`${model}.onnx`));
  expect((await run({ image: uniformValues([1, 2, 12, 24, 24], -1, 1) })).data).toHaveLength(
    3 * 12 * 24 * 24,
  );
});
