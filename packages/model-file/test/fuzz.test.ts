import { readFileSync } from 'node:fs';
import { fuzz, fuzzRuns, mutated, readsOrExplains } from '@tomokit/testing/fuzz';
import fc from 'fast-check';
import { unzipSync, zipSync } from 'fflate';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { decodeModel, decodeSafetensors, encodeSafetensors, readPytorchCheckpoint } from '../src/index.js';
import { parseSettings } from '../src/internal.js';

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const archive = (pickle) =>
  zipSync({ 'a/data.pkl': Buffer.from(pickle, 'latin1'), 'a/data/0': new Uint8Array(8) }, { level: 0 });
const { metadata: texts } = decodeSafetensors(fixture('version-1.safetensors'));

function onAny(inputs, read) {
  const check = async (input) => void (await readsOrExplains(() => read(input)));
  return fc.assert(fc.asyncProperty(inputs, check), { seed: 1, numRuns: fuzzRuns(600) });
}

const entries = unzipSync(fixture('protocol-2.pt'));
const pickleName = Object.keys(entries).find((name) => name.endsWith('data.pkl'));
const withPickle = (bytes) =>
  readPytorchCheckpoint(zipSync({ ...entries, [pickleName]: bytes }, { level: 0 }));
const checkpoint = fixture('protocol-4.pt');
const withDirectory = (bytes) => readPytorchCheckpoint(Buffer.concat([checkpoint.subarray(0, -300), bytes]));

it.each([
  ['checkpoint', checkpoint, readPytorchCheckpoint],
  ["checkpoint's directory", checkpoint.subarray(-300), withDirectory],
  ['pickle', entries[pickleName], withPickle],
  ['model', fixture('version-1.safetensors'), decodeModel],
  ['file of tensors', fixture('dtypes.safetensors'), decodeSafetensors],
])('reads or explains a damaged %s', async (_, sound, decode) => {
  const { read, refused } = await fuzz(400, (random) =>
    readsOrExplains(() => decode(mutated(sound, random))),
  );
  expect(Math.min(read, refused)).toBeGreaterThan(0);
});

it('reads or explains any sequence of valid pickle instructions', async () => {
  const names = ['torch._utils\n_rebuild_tensor_v2', 'torch\nSize', 'numpy\ndtype', '_codecs\nencode'];
  const instruction = fc.constantFrom(
    ...'(01N)]}aesutRQb\x81\x85\x86\x87\x92\x93\x94',
    ...['K\x01', 'h\x00', 'h\x01', '\x8c\x01x', 'C\x01x', '\x8a\x00'],
    ...names.map((name) => `c${name}\n`),
    '(\x8c\x07storagectorch\nFloatStorage\n\x8c\x010tQ',
  );
  await onAny(fc.array(instruction, { maxLength: 12 }), (list) =>
    readPytorchCheckpoint(archive(`(]\x94}\x94K\x00${list.join('')}.`)),
  );
});

it("reads or explains any JSON in a model's metadata", async () => {
  await onAny(fc.tuple(fc.constantFrom(...Object.keys(texts)), fc.json({ maxDepth: 2 })), ([key, json]) =>
    decodeModel(encodeSafetensors({}, { ...texts, [key]: json })),
  );
});

it('refuses settings that are endless, or many times the size of their file', () => {
  const card = `{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}`;
  expect(() => decodeModel(encodeSafetensors({}, { ...texts, card }))).toThrow(/over 32 deep/);
  const holdsItself = ']\x94h\x00a.';
  const doubledOften = `N${'q\x00h\x00\x86'.repeat(30)}.`;
  for (const pickle of [holdsItself, doubledOften]) {
    expect(() => parseSettings(z.json(), readPytorchCheckpoint(archive(pickle)), 'it')).toThrow(/100,000/);
  }
});
