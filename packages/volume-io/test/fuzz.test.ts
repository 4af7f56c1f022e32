import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { dicomSlices } from '@tomokit/testing';
import { drawFrom, fuzz, mutated, readsOrExplains } from '@tomokit/testing/fuzz';
import { createVolume, drawIndex, scalingAffine, voxelCount } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { decodeDicom } from '../src/dicom.js';
import { decodeSegmentation, decodeVolume, encodeVolume } from '../src/index.js';

const fixture = (name: string) => readFileSync(join(import.meta.dirname, 'fixtures', name));

/** A volume that is read must be whole, and fit to be written. */
async function soundVolume(read) {
  const volume = await readsOrExplains(read);
  if (!volume) return undefined;
  expect([volume.data.length, volume.data.every(Number.isFinite)]).toEqual([voxelCount(volume), true]);
  const copy = await readsOrExplains(() => encodeVolume(volume, { compress: false }));
  if (copy) expect((await decodeVolume(copy)).size).toEqual(volume.size);
  return volume;
}

const grid = { size: [2, 2, 2], affine: scalingAffine([1, 1, 2]), space: 'RAS' };
const named = (format) =>
  encodeVolume(createVolume(Uint8Array.of(0, 1, 2, 0, 0, 1, 2, 0), grid), {
    format,
    compress: false,
    segments: ['liver', 'spleen'].map((name, i) => ({ name, label: i + 1 })),
  });
const firstLayer = async (bytes) => (await decodeSegmentation(bytes)).layers[0];
const textNrrd = `NRRD0004\ntype: short\ndimension: 4\nspace: LPS\nsizes: 2 2 1 2\nkinds: domain domain domain list
space directions: (1,0,0) (0,1,0) (0,0,2) none\nspace units: "cm" "cm" "cm"\nencoding: text\n\n1 2 3 4 5 6 7 8\n`;

const [slice, ...otherSlices] = dicomSlices([2, 0, 4, 6]);
const files = [
  ...['scaled.nii', 'qform-only.nii', 'nifti2-big-endian-extension.nii'],
  ...['plain.nrrd', 'zipped.nrrd', 'plain.mha', 'zipped.mha'].map((name) => `formats/${name}`),
];
const multiFrame = ['implicit', 'big-endian', 'deflated', 'rle', 'jpeg-lossless', 'jpeg-ls', 'jpeg-baseline'];

it.each([
  ...files.map((name) => [name, fixture(name), decodeVolume]),
  ['NIfTI, then zipped', fixture('sform-only.nii'), (bytes) => decodeVolume(gzipSync(bytes))],
  ['NIfTI with names', await named('nifti'), firstLayer],
  ['.seg.nrrd', await named('nrrd'), firstLayer],
  ['4D NRRD in text', Buffer.from(textNrrd), (bytes) => decodeVolume(bytes, { volume: 1 })],
  [
    'Analyze',
    fixture('formats/analyze.hdr'),
    (bytes) => decodeVolume(bytes, { data: fixture('formats/analyze.img') }),
  ],
  ['a DICOM slice', slice, (bytes) => decodeDicom([bytes, ...otherSlices])],
  ...multiFrame.map((name) => [name, fixture(`formats/${name}.dcm`), (bytes) => decodeDicom([bytes])]),
])('%s, damaged, gives a clear error or a sound volume', async (_, sound, decode) => {
  const { read, refused } = await fuzz(100, (random) => soundVolume(() => decode(mutated(sound, random))));
  expect(Math.min(read, refused)).toBeGreaterThan(0);
});

// Changed bytes seldom leave a file readable, so this reaches the sorting of slices into volumes.
const oddFields = {
  position: [
    [0, 0, 0],
    [-5, 7, 2.01],
    [-5, 7, 1e9],
    [-5, 7, 1e-30],
    [1e300, 0, 0],
    [40, 7, 3],
    [1],
    undefined,
  ],
  orientation: [
    [0, 0, 0, 0, 0, 0],
    [1, 0, 0, 1, 0, 0],
    [1, 0, 0, 0, 0.94, 0.34],
    [0, 1, 0, 0, 0, -1],
    undefined,
  ],
  spacing: [[0, 0], [-1, 1], [1e-30, 1e30], undefined],
  imageType: [
    ['DERIVED', 'SECONDARY', 'MIP'],
    ['ORIGINAL', 'PRIMARY', 'P'],
    ['ORIGINAL', 'PRIMARY', 'LOCALIZER'],
    [],
  ],
  modality: ['MR', ''],
  uid: ['1.2', undefined],
  instance: [1, -1, 2 ** 31, 'x'],
  acquisition: [1, 2, 3],
  echo: [1, 2],
  thickness: [0, -2, 40],
  frames: [0, 2, 2 ** 31],
  rows: [0, 1, 8192],
  bits: [1, 8, 32],
  bitsStored: [0, 12, 99],
  highBit: [0, 15, 99],
  padding: [0, 20, 65535],
  slope: [0, 1e300, 0.001],
};

it('a DICOM series with odd fields gives a clear error or a sound volume', async () => {
  const { read, refused } = await fuzz(300, (random) => {
    const heights = Array.from({ length: 2 + drawIndex(random, 10) }, (_, i) =>
      random() < 0.85 ? 2 * i : drawIndex(random, 12),
    );
    const changes = [0, 1, 2].map(() => {
      const [key, values] = drawFrom(random, Object.entries(oddFields));
      return { field: { [key]: drawFrom(random, values) }, share: drawFrom(random, [0, 0.2, 0.5, 1]) };
    });
    const fieldsOf = (_, i) =>
      Object.assign({ instance: i }, ...changes.map(({ field, share }) => random() < share && field));
    return soundVolume(() => decodeDicom(dicomSlices(heights, fieldsOf)));
  });
  expect(Math.min(read, refused)).toBeGreaterThan(0);
});

it('refuses a voxel so small that its copy would have no size', async () => {
  const text = textNrrd.replace('(0,0,2)', '(0,0,1e-185)');
  await expect(decodeVolume(Buffer.from(text), { volume: 1 })).rejects.toThrow('singular');
});
