import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { decodeModel, encodeModel } from '../src/index.js';
import { readModel, writeModel } from '../src/node.js';

const modelOf = (value) => ({
  metadata: { task: 'lesions', architecture: {}, preprocessing: {}, labels: ['background'], card: {} },
  weights: { bias: { shape: [1], data: Float32Array.of(value) } },
});

it('writes a model into a new folder, replaces it, and keeps it when the next is refused', async () => {
  const folder = join(scratchFolder(), 'mes modèles');
  const file = join(folder, 'model.safetensors');
  for (const value of [1, 2]) await writeModel(file, modelOf(value));
  await expect(writeModel(file, modelOf(NaN))).rejects.toMatchObject({ code: 'bad-input', file });
  await expect(writeModel(file, Promise.resolve(modelOf(3)))).rejects.toThrow('await it');
  await expect(writeModel(folder, modelOf(3))).rejects.toMatchObject({ code: 'file-system', file: folder });
  expect(await readModel(file)).toEqual(modelOf(2));
  expect(readdirSync(folder)).toEqual(['model.safetensors']);
});

it('names the file that is missing, or is no whole model', async () => {
  const file = join(scratchFolder(), 'model.safetensors');
  await expect(readModel(file)).rejects.toThrow(`${file}: cannot read it: there is no such file or folder`);
  writeFileSync(file, encodeModel(modelOf(1)).subarray(0, -1));
  await expect(readModel(file)).rejects.toThrow(`${file}: the file is cut short`);
});

it('tells a path from a model and from bytes', async () => {
  await expect(writeModel(modelOf(1), 'model.safetensors')).rejects.toThrow(
    'the path, which comes first, must be a string',
  );
  expect(() => decodeModel('model.safetensors')).toThrow('read the file first');
});
