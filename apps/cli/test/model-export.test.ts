import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { scratchFolder } from '@tomokit/testing';
import { loadOnnx, uniformValues } from '@tomokit/testing/onnx';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';

async function freshModel(task, preset = 'tiny') {
  const model = join(scratchFolder(), 'model.safetensors');
  await tomokit('model', 'init', task, '--preset', preset, '--out', model);
  return { model, onnx: `${model}.onnx` };
}

it.each([
  ['aneurysm', 'tiny', 'probability'],
  ['organs', 'unet-3d-tiny', 'logits'],
])('model export writes a file for %s that runs, and names its tensors', async (task, preset, output) => {
  const { model, onnx } = await freshModel(task, preset);
  expect((await tomokit('model', 'export', model, '--onnx', onnx)).stdout).toContain(
    'Input scan [batch, 1, z, y, x]',
  );
  const { stdout } = await tomokit('model', 'export', model, '--onnx', onnx, '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    file: onnx,
    inputs: [{ name: 'scan' }],
    outputs: [{ name: output }],
  });
  const run = await loadOnnx(readFileSync(onnx));
  expect((await run({ scan: uniformValues([1, 1, 8, 8, 8], 0, 1) })).data.every(Number.isFinite)).toBe(true);
});

it.each(['aneurysm-starter', 'organs-starter'])('model export takes the name %s', async (name) => {
  const onnx = join(scratchFolder(), 'starter.onnx');
  expect((await tomokit('model', 'export', name, '--onnx', onnx)).status).toBe(0);
  await expect(loadOnnx(readFileSync(onnx))).resolves.toBeDefined();
});

it('model export replaces neither its input nor another file', async () => {
  const { model, onnx } = await freshModel('aneurysm');
  writeFileSync(onnx, 'notes');
  expect((await tomokit('model', 'export', model, '--onnx', model)).stderr).toContain('this is an input');
  expect((await tomokit('model', 'export', model, '--onnx', onnx)).stderr).toContain('this file exists');
  expect(readFileSync(onnx, 'utf8')).toBe('notes');
});

it.each([
  [{ task: 'lesions' }, 'only models for aneurysm and organs can be exported'],
  [{ architecture: { kind: 'transformer' } }, 'its architecture is none of implicit-unet, sconet'],
])('model export refuses a model with %j', async (change, message) => {
  const { model, onnx } = await freshModel('organs');
  const { metadata, weights } = decodeModel(readFileSync(model));
  writeFileSync(model, encodeModel({ metadata: { ...metadata, ...change }, weights }));
  const { status, stderr } = await tomokit('model', 'export', model, '--onnx', onnx);
  expect(status).toBe(1);
  expect(stderr).toContain(`${model}: `);
  expect(stderr).toContain(message);
  expect(existsSync(onnx)).toBe(false);
});
