import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dicomSlices, largestDifference, saveDicom, scratchFolder } from '@tomokit/testing';
import { applyAffine, createRandom } from '@tomokit/volume';
import { shuffle } from '@tomokit/volume/internal';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeDicom } from '../src/dicom.js';
import { isDicomFolder, readVolume, readVolumeInfo } from '../src/node.js';
import { volumeFiles } from '../src/node/internal.js';

const four = [0, 2, 4, 6];
const firstPixels = ({ data }) => [...data].filter((_, i) => i % 6 === 0);

async function decoded(files, options = {}) {
  const findings = [];
  const volume = await decodeDicom(files, { ...options, onFinding: (finding) => findings.push(finding) });
  return { ...volume, findings };
}

describe('placing slices', () => {
  it('goes by position, whatever the order, and ignores copies', async () => {
    const files = dicomSlices([4, 0, 6, 2]);
    const volume = await decoded([...files, files[0]]);
    expect([firstPixels(volume), volume.findings]).toEqual([[0, 20, 40, 60], []]);
    expect([...volume.affine]).toEqual([-0.5, 0, 0, 5, 0, -0.8, 0, -7, 0, 0, 2, 0, 0, 0, 0, 1]);
  });

  it('keeps a gantry tilt as shear', async () => {
    const volume = await decoded(dicomSlices(four, { orientation: [1, 0, 0, 0, 0.96, -0.28] }));
    const expected = [5, -7 - 0.8 * 0.96, 6 - 0.8 * 0.28];
    expect(largestDifference(applyAffine(volume.affine, [0, 1, 3]), expected)).toBeLessThan(1e-9);
    expect(volume.findings).toMatchObject([{ code: 'shear', message: expect.stringContaining('16.3°') }]);
  });

  it('names a missing slice, and leaves the others in place', async () => {
    const volume = await decoded(dicomSlices([0, 2, 6, 8, 10]));
    expect(firstPixels(volume)).toEqual([0, 20, 40, 60, 80, 100]);
    expect(volume.findings).toMatchObject([
      {
        code: 'missing-slices',
        message: expect.stringContaining('4 mm between slices 2 and 3 (at 2 and 6 mm)'),
      },
    ]);
  });

  it('takes rounded positions, and acquisitions that follow on, as one even stack', async () => {
    const heights = Array.from({ length: 20 }, (_, i) => +(0.625 * i).toFixed(1));
    const volume = await decoded(dicomSlices(heights, (_, i) => ({ acquisition: i >> 2 })));
    expect([volume.size[2], volume.findings]).toEqual([20, []]);
  });

  it('joins the odd and even slices of an interleaved MR', async () => {
    const files = dicomSlices([0, 1, 2, 3, 4, 5], (z) => ({ modality: 'MR', acquisition: z % 2 }));
    expect(firstPixels(await decoded(files))).toEqual([0, 10, 20, 30, 40, 50]);
  });

  it('gives each plane the value of its true height, for any uneven spacing', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.integer({ min: 20, max: 900 }), { minLength: 2, maxLength: 30 }),
        async (steps) => {
          let sum = 0;
          const heights = [0, ...steps.map((step) => (sum += step) / 100)];
          const volume = await decoded(shuffle(createRandom(1), dicomSlices(heights)));
          const planes = firstPixels(volume).map((_, z) => applyAffine(volume.affine, [0, 0, z])[2]);
          expect(planes.at(-1)).toBeCloseTo(heights.at(-1), 9);
          // A tenth of a millimetre, and two roundings to whole values.
          expect(
            largestDifference(
              firstPixels(volume),
              planes.map((mm) => 10 * mm),
            ),
          ).toBeLessThan(2.02);
        },
      ),
      { seed: 1, numRuns: 60 },
    ));
});

describe('values', () => {
  it.each([
    ['a scale for each slice', (z) => ({ slope: 0.5, intercept: z }), [0, 12, 24, 36]],
    ['values that outgrow int16', () => ({ slope: 1000, intercept: -5 }), [-5, 19_995, 39_995, 59_995]],
    [
      '12 signed bits under an overlay',
      () => ({ bitsStored: 12, pixels: Array(6).fill(0x4fff) }),
      [-1, -1, -1, -1],
    ],
    ['16 unsigned bits', () => ({ signed: 0, pixels: Array(6).fill(65_000) }), Array(4).fill(65_000)],
  ])('%s', async (_, fields, expected) => {
    expect(firstPixels(await decoded(dicomSlices(four, fields)))).toEqual(expected);
  });
});

describe('a folder of several series', () => {
  const extras = [
    ...dicomSlices([0], { number: 1, imageType: ['ORIGINAL', 'PRIMARY', 'LOCALIZER'] }),
    ...dicomSlices([0, 5, 10, 15, 20], { number: 7, description: 'MIP cor' }),
    ...dicomSlices([0, 5, 10, 15, 20], { number: 8, imageType: ['DERIVED', 'SECONDARY'] }),
    ...dicomSlices([0], {
      number: 9,
      sopClass: '1.2.840.10008.5.1.4.1.1.88.67',
      modality: 'SR',
      pixels: undefined,
    }),
  ];

  it('gives its one original volume, and says so', async () => {
    const folder = scratchFolder();
    saveDicom(join(folder, 'a'), [...dicomSlices(four), ...extras]);
    writeFileSync(join(folder, 'a/README.txt'), 'a viewer');
    expect(await readVolumeInfo(folder)).toMatchObject({
      modality: 'CT',
      size: [3, 2, 4],
      findings: [{ code: 'series-chosen' }],
    });
    expect(await volumeFiles(folder)).toHaveLength(4);
    expect([await isDicomFolder(folder), await isDicomFolder(scratchFolder())]).toEqual([true, false]);
  });

  it('lists two volumes without the patient, and takes a number or a file as the choice', async () => {
    const second = dicomSlices([1, 2, 3], { number: 3, description: 'venous QUIXOTE mrn0042' });
    const folder = saveDicom(scratchFolder(), [...second, ...dicomSlices(four), ...extras]);
    const { message } = await readVolume(folder).catch((error) => error);
    expect(message).toContain('2 DICOM volumes');
    expect(message).toContain('series 3: CT, "venous * *", 3×2×3 at 0.5×0.8×1 mm');
    expect(firstPixels(await readVolume(folder, { series: 3 }))).toEqual([10, 20, 30]);
    expect(firstPixels(await readVolume(join(folder, 'IM5')))).toEqual([0, 20, 40, 60]);
  });

  it.each([
    ['echoes', [...four, ...four], (i) => ({ echo: i >> 2 })],
    ['phases, half a slice apart,', [...four, 1, 3, 5, 7], (i) => ({ acquisition: i >> 2 })],
  ])('never mixes the %s of one series', async (_, heights, fields) => {
    const folder = saveDicom(
      scratchFolder(),
      dicomSlices(heights, (_, i) => fields(i)),
    );
    await expect(readVolume(folder)).rejects.toThrow('2 DICOM volumes');
    expect(firstPixels(await readVolume(join(folder, 'IM1')))).toEqual([0, 20, 40, 60]);
  });
});

describe('one clear error', () => {
  const files = dicomSlices(four);
  const withLast = (fields) => dicomSlices(four, (z) => (z === 6 ? { instance: 4, ...fields } : {}));

  it.each([
    ['slice 4 has no pixel data', withLast({ pixels: undefined })],
    ['slice 4 lacks a valid position', withLast({ position: ['NaN', 0, 0] })],
    ['slice 4 is damaged: it has 12 bytes of pixels', withLast({ rows: 600, columns: 600 })],
    ['slice 4 is past the limit', withLast({ rows: 60_000, columns: 60_000 })],
    ['gap of 36 mm between slices 3 and 4', dicomSlices([0, 2, 4, 40])],
    [
      '8 images lie at 4 positions',
      dicomSlices([...four, ...four], (_, i) => ({ pixels: Array(6).fill(i) })),
    ],
    ['all 4 images lie at one position', dicomSlices(four, { position: [0, 0, 0] })],
    ['lacks a valid pixel spacing', withLast({ spacing: undefined })],
    ['for each of its 2 frames', dicomSlices([0], { frames: 2, pixels: Array(12).fill(1) })],
    ['do not form one stack', withLast({ position: [9, 7, 6] })],
    ['geometry is not finite', dicomSlices(four, { spacing: [0, 0] })],
    ['a colour picture', dicomSlices(four, { samples: 3 })],
    ['a mosaic', dicomSlices(four, { imageType: ['ORIGINAL', 'MOSAIC'] })],
    ['labels are truncated or damaged', dicomSlices(four, { modality: 'SEG' })],
  ])('%s', async (words, series) => {
    const file = saveDicom(scratchFolder(), series);
    await expect(readVolumeInfo(file)).rejects.toMatchObject({
      file: expect.stringMatching(/^case-[\da-f]{12}$/),
      message: expect.stringContaining(words),
    });
  });

  it('wherever the last slice is cut, though that leaves no gap', async () => {
    const folder = saveDicom(scratchFolder(), files);
    for (let length = 0; length < files[3].length; length += 3) {
      writeFileSync(join(folder, 'IM4'), files[3].subarray(0, length));
      await expect(readVolume(folder), `at ${length}`).rejects.toThrow(/^(?!.*IM4).*truncated/);
    }
  });
});
