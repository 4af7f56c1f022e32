import { join } from 'node:path';
import { dicomSlices, largestDifference, saveDicom, scratchFolder } from '@tomokit/testing';
import { applyAffine, createRandom, spacingMm } from '@tomokit/volume';
import { shuffle } from '@tomokit/volume/internal';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeFiles } from '../src/browser.js';
import { decodeDicom } from '../src/dicom.js';
import { shearDegrees } from '../src/geometry.js';
import { listDicomSeries, readVolume } from '../src/node.js';

const range = (count, step = 1, start = 0) => Array.from({ length: count }, (_, i) => start + i * step);
const firstPixels = ({ data }) => [...data].filter((_, i) => i % 6 === 0);
const filled = (value) => Array(6).fill(value);
const mr = { modality: 'MR', imageType: ['ORIGINAL', 'PRIMARY', 'M'] };

/** Slices that all hold `value`, with UIDs and numbers of their own. */
const part = (value, heights, fields = {}) =>
  dicomSlices(heights, (_, i) => ({
    uid: `1.${value}.${i}`,
    instance: 100 * value + i,
    pixels: filled(value),
    ...fields,
  }));

async function decoded(files, options = {}) {
  const codes = [];
  const volume = await decodeDicom(shuffle(createRandom(1), files), {
    ...options,
    onFinding: ({ code }) => codes.push(code),
  });
  return { ...volume, codes, values: firstPixels(volume) };
}

describe('rounding is no geometry', () => {
  const angle = fc.double({ min: -0.7, max: 0.7, noNaN: true });
  const digits = fc.constantFrom([1, 8], [2, 6], [3, 4], [6, 3], [1, 3]);

  it('for any oblique stack, with positions or directions rounded', () =>
    fc.assert(
      fc.asyncProperty(
        angle,
        angle,
        fc.constantFrom(0.45, 0.625, 3, 6.5),
        digits,
        async (a, b, step, [ofMm, ofCosine]) => {
          const [sa, ca, sb, cb] = [Math.sin(a), Math.cos(a), Math.sin(b), Math.cos(b)];
          const normal = [sa * cb, -sb, ca * cb];
          const orientation = [ca, 0, -sa, sa * sb, cb, ca * sb].map((n) => n.toFixed(ofCosine));
          const place = (mm) => normal.map((n, row) => [-100.03, 80.46, 7.71][row] + n * mm);
          const files = dicomSlices(range(30, step), (mm) => ({
            orientation,
            position: place(mm).map((n) => n.toFixed(ofMm)),
          }));
          const { size, affine, codes } = await decoded(files);
          expect([size[2], codes]).toEqual([30, []]);
          expect(shearDegrees(affine)).toBeLessThan(1e-3);
          expect(largestDifference(spacingMm(affine).slice(0, 2), [0.5, 0.8])).toBeLessThan(1e-4);
          const [x, y, z] = applyAffine(affine, [0, 0, 29]);
          expect(largestDifference([-x, -y, z], place(29 * step))).toBeLessThan(0.25);
        },
      ),
      { seed: 1, numRuns: 100 },
    ));

  it('but a tilt of one degree stays, as does a missing thin slice', async () => {
    const tilted = await decoded(dicomSlices(range(10), { orientation: [1, 0, 0, 0, 0.999848, -0.017452] }));
    expect(shearDegrees(tilted.affine)).toBeCloseTo(1, 3);
    const heights = range(30, 0.3).map((mm) => +mm.toFixed(1));
    expect(await decoded(dicomSlices(heights.toSpliced(14, 1)))).toMatchObject({
      size: [3, 2, 30],
      codes: ['missing-slices'],
    });
  });

  it('nor does it split a series', async () => {
    const files = dicomSlices(range(6), (z) => ({ orientation: [1, 0, 0, 0, 1, (z % 2) / 1000] }));
    expect((await decoded(files)).size[2]).toBe(6);
  });
});

describe('one volume', () => {
  it.each([
    ['two slices', [1, 2], {}],
    ['all slices, as another acquisition', range(5), { acquisition: 2 }],
    ['a slice, with its position rounded otherwise,', [2.04], { pixels: range(6, 1, 20) }],
  ])('though %s come twice under new UIDs', async (_, heights, fields) => {
    const copies = dicomSlices(heights, (_, i) => ({ uid: `9.${i}`, ...fields }));
    const files = [...dicomSlices(range(5)), ...copies];
    expect(await decoded(files)).toMatchObject({ values: range(5, 10), codes: ['repeated-slices'] });
    expect((await decodeFiles(files.map((bytes, i) => new File([bytes], `${i}`)))).size[2]).toBe(5);
  });

  it.each([
    ['acquisition', (slab) => ({ ...mr, acquisition: slab })],
    ['instance', () => mr],
    ['acquisition, in CT,', (slab) => ({ acquisition: slab })],
  ])('of slabs that their %s numbers tell apart, cut in the middle of each overlap', async (_, fields) => {
    const files = [0, 3, 7.5].flatMap((start, i) => part(i + 1, range(10, 0.5, start), fields(i)));
    const values = [...Array(8).fill(1), ...Array(8).fill(2), ...Array(9).fill(3)];
    expect(await decoded(files)).toMatchObject({ values, codes: ['repeated-slices'] });
    expect(firstPixels(await readVolume(join(saveDicom(scratchFolder(), files), 'IM10')))).toEqual(values);
  });

  it.each([
    ['a projection between two slices', [4.5], { imageType: ['ORIGINAL', 'PRIMARY', 'PROJECTION IMAGE'] }],
    ['a projection where a next slice would be', [10], { imageType: ['DERIVED', 'SECONDARY', 'MIP_TRA'] }],
    ['a projection with no position', [3], { imageType: ['DERIVED', 'SECONDARY'], position: undefined }],
    ['a scout in the same plane', [3], { imageType: ['ORIGINAL', 'PRIMARY', 'LOCALIZER'] }],
    ['a derived picture', [4.5], { imageType: ['DERIVED', 'SECONDARY'] }],
    ['a thick slice', [4.5], { thickness: 10 }],
    ['phase images', range(10), { imageType: ['ORIGINAL', 'PRIMARY', 'P'], instance: -1 }],
    ["GE's phase images", range(10), { maker: 'GE', geCreator: 'GEMS_PARM_01', geComponent: 1 }],
    ['a series of phase images', range(10), { imageType: ['ORIGINAL', 'PRIMARY', 'P'], number: 3 }],
  ])('without %s', async (_, heights, fields) => {
    const files = [...part(1, range(10), mr), ...part(2, heights, { ...mr, ...fields })];
    expect((await decoded(files)).values).toEqual(Array(10).fill(1));
  });

  it('though a few of its slices carry another acquisition number', async () => {
    const files = dicomSlices(range(9), (z) => ({ acquisition: +(z === 2 || z === 5) }));
    expect(await decoded(files)).toMatchObject({ values: range(9, 10), codes: [] });
  });

  it('though an anonymiser gave each slice a series UID of its own', async () => {
    expect((await decoded(dicomSlices(range(4), (z) => ({ series: `7.${z}` })))).values).toEqual(
      range(4, 10),
    );
  });
});

describe('several volumes in one series', () => {
  const frame = (component, z) => ({
    mrFrameGroup: [{ component }],
    positionGroup: [{ position: [0, 0, z] }],
  });

  it('in one file: the magnitude, or the one that is asked for', async () => {
    const frameGroups = ['PHASE', 'MAGNITUDE'].flatMap((component) =>
      range(3).map((z) => frame(component, z)),
    );
    const files = dicomSlices([0], { ...mr, frames: 6, frameGroups, pixels: range(6).flatMap(filled) });
    expect(await decoded(files)).toMatchObject({ values: [3, 4, 5], codes: ['series-chosen'] });
    expect((await decoded(files, { volume: 1 })).values).toEqual([0, 1, 2]);
    await expect(decoded(files, { volume: 2 })).rejects.toThrow('series 2, volume 1: MR, phase');
  });

  it.each([
    ['echo times', range(4), (n) => ({ echoTime: 5 * n, instance: undefined })],
    ['nothing but their numbers', range(4), () => ({})],
    ['nothing but their numbers, under one UID', range(4), () => ({ uid: '1.1' })],
    ['acquisitions that mostly overlap', range(4, 1, 1), (n) => ({ acquisition: n })],
    ['stations far apart', range(4, 1, 90), (n) => ({ acquisition: n })],
  ])('told apart by %s, with advice that leads on', async (_, heights, fields) => {
    const files = [...part(1, range(4), fields(1)), ...part(2, heights, fields(2))];
    const folder = saveDicom(scratchFolder(), files);
    await expect(readVolume(folder)).rejects.toThrow(
      '2 DICOM volumes; choose as `tomokit convert --volume 0` does, or name a file',
    );
    expect(firstPixels(await readVolume(folder, { volume: 1 }))).toEqual([2, 2, 2, 2]);
    expect(firstPixels(await readVolume(join(folder, 'IM2')))).toEqual([1, 1, 1, 1]);
  });

  it('never joins two runs of CT that overlap by much', async () => {
    const files = [0, 70].flatMap((start, i) => part(i + 1, range(20, 5, start), { acquisition: i }));
    await expect(decoded(files)).rejects.toThrow('2 DICOM volumes');
  });

  it('does not offer a series number that two patients share', async () => {
    const files = ['A1', 'B2'].flatMap((id, i) => part(i, range(3), { id }));
    await expect(decoded(files)).rejects.toThrow(
      '2 DICOM volumes; name a file of the one that you need, or run',
    );
  });
});

it.each([
  ['volume', 'TOF (inline MIP)', mr, 0.5],
  ['volume', 'TOF as planned on scout', mr, 0.5],
  ['volume', 'Skeletal survey', {}, 5],
  ['projection', 'TOF MIP', { imageType: ['DERIVED', 'SECONDARY'] }, 0.5],
  ['projection', 'sliding MIP', { thickness: 10 }, 2],
  ['scout', 'head scout 3D', { ...mr, spacing: [1.6, 1.6] }, 1.6],
])('is a %s, though described as "%s"', async (kind, description, fields, step) => {
  const folder = saveDicom(scratchFolder(), dicomSlices(range(12, step), { description, ...fields }));
  expect(await listDicomSeries(folder)).toMatchObject([{ kind }]);
});

describe('stored values', () => {
  const ct = { signed: 0, intercept: -1024, rows: 3 };
  const framed = (edge, inside) => [edge, 1024, edge, 1024, inside, 1024, edge, edge, edge];

  it.each([
    ['declared', { padding: 63_536 }, 63_536, -1024],
    ['not declared', {}, 63_536, -1024],
    ['wider than the stored bits', { padding: 63_536, bitsStored: 12 }, 63_536, -1024],
    ['a range', { padding: 9000, paddingEnd: 8000 }, 8500, -1024],
    ['below air already', { padding: -2000, signed: 1 }, -2000, -3024],
  ])('padding that is %s', async (_, fields, stored, hu) => {
    const { data } = await decoded(
      dicomSlices([0, 1, 2], { ...ct, pixels: framed(stored, 2096), ...fields }),
    );
    expect(data.subarray(0, 9)).toEqual(Int16Array.of(hu, 0, hu, 0, 1072, 0, hu, hu, hu));
  });

  it('padding with the value of tissue is air only where it reaches a side', async () => {
    const { data } = await decoded(dicomSlices([0], { ...ct, padding: 1064, pixels: framed(1064, 1064) }));
    expect([data[0], data[4]]).toEqual([-1024, 40]);
  });

  it.each([
    [0x1230, 0x123],
    [0x123, 0x123],
  ])('12 bits below the high bit 15: %i is %i', async (word, value) => {
    expect(
      (await decoded(dicomSlices([0], { bitsStored: 12, highBit: 15, pixels: filled(word) }))).values,
    ).toEqual([value]);
  });

  it('an inverted image says so', async () => {
    expect((await decoded(dicomSlices(range(3), { photometric: 'MONOCHROME1' }))).codes).toEqual([
      'inverted',
    ]);
  });
});

it.each([
  ['implicit elements under an explicit syntax', { implicit: true }],
  ['explicit elements under the implicit syntax', { syntax: '1.2.840.10008.1.2' }],
  ['no syntax', { syntax: '', implicit: true }],
  ['an icon', { icon: [{ rows: 1, columns: 1, pixels: [9] }] }],
  ['one pixel spacing', { spacing: [0.5] }],
  ['a series number that is no number', { number: 'x' }],
  ['spare pixels', { pixels: [...filled(1), 0, 0] }],
  ["GE's big-endian pixels", { syntax: '1.2.840.113619.5.2', implicit: true, pixels: filled(256) }],
])('reads files with %s', async (_, fields) => {
  expect(await decoded(part(1, range(3), fields))).toMatchObject({ values: [1, 1, 1], codes: [] });
});

it.each([128, 132])('reads files that lack their first %i bytes', async (cut) => {
  expect((await decoded(part(1, range(3)).map((file) => file.subarray(cut)))).values).toEqual([1, 1, 1]);
});
