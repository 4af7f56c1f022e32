import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDetectionsCsv } from '@tomokit/annotations';
import { readDataset, scanHash, writeResults } from '@tomokit/datasets/node';
import { loadModel, modelPath } from '@tomokit/models/node';
import { scratchFolder } from '@tomokit/testing';
import { hashScan } from '@tomokit/training/internal';
import { createVolume, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { evaluateAneurysms } from '../src/node.js';

const scanOf = (Type) =>
  createVolume(
    Type.from({ length: 70000 }, (_, i) => i % 100),
    { size: [50, 40, 35], affine: scalingAffine([1, 1, 1]), space: 'RAS' },
  );

it.each([
  Uint8Array,
  Int8Array,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Float64Array,
])("training and results hash a scan alike, as Python's hashlib does: %o", async (Type) => {
  const expected = '48182510738ba32e35a74b2e795ea2efd62cc6e8d3b4ed4273f8e34657f07711';
  expect([scanHash(scanOf(Type)), await hashScan(scanOf(Type), {})]).toEqual([expected, expected]);
});

it('names every model whose results were written into a folder, by the hash of its file', async () => {
  const folder = scratchFolder();
  const scan = scanOf(Int16Array);
  await writeVolume(join(folder, 'scan.nii'), scan);
  writeFileSync(join(folder, 'manifest.csv'), 'case,image,annotation\nA,scan.nii,none\nB,scan.nii,none');
  const starter = await loadModel('aneurysm-starter');
  const own = { ...starter, metadata: { ...starter.metadata, card: { name: 'own' } } };
  const files = { 'detections.csv': formatDetectionsCsv([]) };
  await writeResults(join(folder, 'out'), { name: 'A', scan, model: starter, files });
  await writeResults(join(folder, 'out'), { name: 'B', scan, model: own, files });
  const { models } = await evaluateAneurysms(await readDataset(folder), join(folder, 'out'));
  const sha256 = createHash('sha256')
    .update(readFileSync(modelPath('aneurysm-starter')))
    .digest('hex');
  expect(models).toMatchObject([{ sha256 }, { card: { name: 'own' } }]);
});
