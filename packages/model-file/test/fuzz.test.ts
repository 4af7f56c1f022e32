import { readFileSync } from 'node:fs';
import { isTomokitError } from '@tomokit/volume';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { decodeModel, decodeSafetensors, encodeSafetensors, readPytorchCheckpoint } from '../src/index.js';
import { parseSettings } from '../src/internal.js';

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const archive = (pickle) =>
  zipSync({ 'a/data.pkl': Buffer.from(pickle, 'latin1'), 'a/data/0': new Uint8Array(8) }, { level: 0 });
const { metadata: texts } = decodeSafetensors(fixture('version-1.safetensors'));

function readsOrExplains(inputs, read) {
  const check = (input) => {
    try {
      read(input);
    } catch (error) {
      expect(isTomokitError(error) && error.message.length < 2000, String(error)).toBe(true);
    }
  };
  fc.assert(fc.property(inputs, check), { seed: 1, numRuns: 600 });
}

/** A few bytes changed, half of them near the end, where an archive keeps its directory. */
function damaged(bytes) {
  const place = fc.oneof(
    fc.nat(bytes.length - 1),
    fc.nat(300).map((n) => bytes.length - 1 - n),
  );
  const change = fc.tuple(place, fc.oneof(fc.constantFrom(0, 8, 255), fc.nat(255)));
  return fc.array(change, { minLength: 1, maxLength: 6 }).map((changes) => {
    const copy = Uint8Array.from(bytes);
    for (const [at, byte] of changes) copy[at] = byte;
    return copy;
  });
}

it('reads or explains a damaged checkpoint or model', () => {
  readsOrExplains(damaged(fixture('protocol-4.pt')), readPytorchCheckpoint);
  readsOrExplains(damaged(fixture('version-1.safetensors')), decodeModel);
});

it('reads or explains any sequence of valid pickle instructions', () => {
  const names = ['torch._utils\n_rebuild_tensor_v2', 'torch\nSize', 'numpy\ndtype', '_codecs\nencode'];
  const instruction = fc.constantFrom(
    ...'(01N)]}aesutRQb\x81\x85\x86\x87\x92\x93\x94',
    ...['K\x01', 'h\x00', 'h\x01', '\x8c\x01x', 'C\x01x', '\x8a\x00'],
    ...names.map((name) => `c${name}\n`),
    '(\x8c\x07storagectorch\nFloatStorage\n\x8c\x010tQ',
  );
  readsOrExplains(fc.array(instruction, { maxLength: 12 }), (list) =>
    readPytorchCheckpoint(archive(`(]\x94}\x94K\x00${list.join('')}.`)),
  );
});

it("reads or explains any JSON in a model's metadata", () => {
  readsOrExplains(fc.tuple(fc.constantFrom(...Object.keys(texts)), fc.json({ maxDepth: 2 })), ([key, json]) =>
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
