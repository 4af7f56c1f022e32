import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dicomSlices } from '@tomokit/testing';
import { createRandom, drawIndex, isTomokitError, voxelCount } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { decodeDicom } from '../src/dicom.js';
import { decodeVolume, encodeVolume } from '../src/index.js';

const fixture = (name: string) => readFileSync(join(import.meta.dirname, 'fixtures/formats', name));
const runs = 150;
const words = ['', '0', '-1', '9', '1e99', 'nan', ' ', '\n', '(', 'none', '\\', '\0', '\xff\xff\xff\xff'];

/** A few overwritten, inserted or dropped pieces, and sometimes an early end. */
function mutated(sound, random) {
  let bytes = sound;
  for (let edits = 1 + drawIndex(random, 3); edits > 0; edits--) {
    const at = drawIndex(random, bytes.length);
    const piece = Buffer.from(words[drawIndex(random, words.length)], 'latin1');
    const dropped = random() < 0.7 ? piece.length : drawIndex(random, 4);
    bytes = Buffer.concat([bytes.subarray(0, at), piece, bytes.subarray(at + dropped)]);
  }
  return random() < 0.1 ? bytes.subarray(0, drawIndex(random, bytes.length)) : bytes;
}

const [slice, ...otherSlices] = dicomSlices([2, 0, 4, 6]);
const multiFrame = ['implicit', 'deflated', 'rle', 'jpeg-lossless', 'jpeg-ls'];

it.each([
  ...['plain.nrrd', 'zipped.nrrd', 'plain.mha', 'zipped.mha'].map((name) => [
    name,
    fixture(name),
    decodeVolume,
  ]),
  ['analyze.hdr', fixture('analyze.hdr'), (bytes) => decodeVolume(bytes, { data: fixture('analyze.img') })],
  ['a DICOM slice', slice, (bytes) => decodeDicom([bytes, ...otherSlices])],
  ...multiFrame.map((name) => [name, fixture(`${name}.dcm`), (bytes) => decodeDicom([bytes])]),
])('%s, damaged, gives a clear error or a sound volume', async (_, sound, decode) => {
  const outcomes = new Set();
  for (let seed = 0; seed < runs; seed++) {
    const result = await decode(mutated(sound, createRandom(seed))).catch((error) => error);
    outcomes.add(result.kind);
    if (!result.kind) expect(isTomokitError(result), `seed ${seed}: ${result.stack ?? result}`).toBe(true);
    else {
      expect(result.data.filter(Number.isFinite), `seed ${seed}`).toHaveLength(voxelCount(result));
      expect((await decodeVolume(await encodeVolume(result, { compress: false }))).size).toEqual(result.size);
    }
  }
  expect(outcomes.size).toBe(2);
});
