import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  dicomSegmentation,
  dicomSlices,
  dicomStructureSet,
  saveDicom,
  scratchFolder,
} from '@tomokit/testing';
import { readVolume } from '@tomokit/volume-io/node';
import { describe, expect, it } from 'vitest';
import { checkDataset, indexDicom, loadAneurysms, loadOrgans, readDataset } from '../src/node.js';
import { folderWith, row } from './files.js';

const thick = [0, 5, 10, 15];
const thin = Array.from({ length: 16 }, (_, z) => z);
const scout = dicomSlices([0], { number: 1, imageType: ['ORIGINAL', 'PRIMARY', 'LOCALIZER'] });

async function indexed(folders, filter?) {
  const root = scratchFolder();
  for (const [name, files] of Object.entries(folders)) saveDicom(join(root, 'export', name), files);
  const manifest = join(root, 'cohort.csv');
  const again = () => indexDicom(join(root, 'export'), manifest, filter);
  return { root, manifest, again, ...(await again()) };
}

describe("a study's series", () => {
  const ct = (number, heights, description, time = '101500') =>
    dicomSlices(heights, { number, description, time });
  const mr = (number, description) => dicomSlices(thick, { number, description, modality: 'MR' });
  const phases = [...ct(2, thin, 'Arterial'), ...ct(3, thick, 'Venous')];
  const reformat = dicomSlices(thin, { number: 5, imageType: ['DERIVED', 'SECONDARY'] });

  it.each([
    [
      'is no scout, MIP or reformat',
      [...scout, ...ct(3, thick, 'Abdomen'), ...ct(4, thin, 'MIP'), ...reformat],
    ],
    ['is the thinnest of one acquisition', [...ct(2, thick, 'Abdomen 5'), ...ct(3, thin, 'Abdomen 1')]],
    ['has no lung kernel', [...ct(2, thin, 'Lung'), ...ct(3, thick, 'Soft')]],
    ['is the time-of-flight angiogram', [...mr(2, 'T1'), ...mr(3, 'TOF_3D'), ...mr(4, 'TOF_3D_MIP_SAG')]],
    [
      'is the angiogram, though its description mentions a MIP',
      [
        ...mr(2, 't2_tse'),
        ...dicomSlices(thin, { number: 3, description: 'TOF (inline MIP)', modality: 'MR' }),
      ],
    ],
    [
      'is the magnitude',
      [...dicomSlices(thick, { modality: 'MR', imageType: ['ORIGINAL', 'PRIMARY', 'P'] }), ...mr(3, '')],
    ],
    ['is the phase that was asked for', phases, { descriptions: ['portal', 'VENOUS'] }],
  ])('%s', async (_, files, filter) => {
    const { cases, refused } = await indexed({ flat: files }, filter);
    expect([cases.map(({ series }) => series.split(':')[0]), refused]).toEqual([['series 3'], []]);
  });

  it.each([
    ['2 series fit equally well', phases],
    ['2 series fit equally well', [...ct(2, thin, 'Abdomen'), ...ct(3, thick, 'Abdomen', '101545')]],
    ['2 series fit equally well', [...ct(2, [0, 1, 2], 'Abdomen'), ...ct(3, [...thick, 20, 25], 'Abdomen')]],
    ['no series is a 3D volume', scout],
    [
      'bytes is truncated',
      [...ct(2, thick, '').map((file, i) => (i < 3 ? file : file.subarray(0, -2))), ...reformat],
    ],
  ])('is refused, %#: %s', async (words, files) => {
    const { cases, refused } = await indexed({ flat: files });
    expect([cases, refused]).toMatchObject([[], [{ reason: expect.stringContaining(words) }]]);
  });
});

it('follow-ups share a pseudonym, each case opens its own series, and nothing names the patient', async () => {
  const other = { id: 'MRN0077', name: 'Zorro^Max', study: '2.25.9' };
  const split = dicomSlices([30, 31, 32, 33], other);
  const { root, manifest, cases, refused, key } = await indexed({
    'a/scan': dicomSlices([10, 11, 12], { description: 'for Quixote' }),
    'QUIXOTE_JANE/later': dicomSlices([20, 21, 22], { study: '2.25.2' }),
    'b/1': split.slice(0, 2),
    'b/2': [...split.slice(2), ...dicomSlices([0], { ...other, number: 1 })],
    'MRN0077/scout': dicomSlices([0], { ...other, study: '2.25.10' }),
  });
  expect(
    [manifest, ...cases.map(({ image }) => image)].map((file) => readFileSync(file)) +
      JSON.stringify([cases, refused]),
  ).not.toMatch(/quixote|jane|zorro|mrn|export|later|IM\d/i);
  expect(key).toBe(join(root, 'cohort-PRIVATE-key.csv'));
  expect(readFileSync(key, 'utf8')).toContain(`"${refused[0].name}","./export/MRN0077/scout"`);
  const byHeight = {};
  for (const entry of (await readDataset(manifest)).cases) {
    const { affine, size } = await readVolume(entry.image);
    byHeight[affine[11]] = { ...entry, slices: size[2] };
  }
  expect(byHeight).toMatchObject({
    10: { slices: 3 },
    20: { slices: 3, patient: byHeight[10].patient },
    30: { slices: 4, patient: refused[0].patient },
  });
  expect(byHeight[30].patient).not.toBe(byHeight[10].patient);
});

it('names last as the export grows, a lost slice is noticed, and an edited manifest is kept', async () => {
  const { root, manifest, cases, again } = await indexed({ a: [...dicomSlices(thick), ...scout] });
  saveDicom(join(root, 'export/0'), dicomSlices(thick, { id: 'MRN0001', study: '2.25.0' }));
  expect((await again()).cases).toContainEqual(cases[0]);
  rmSync(join(root, 'export/a/IM4'));
  await expect(readVolume(cases[0].image)).rejects.toThrow('1 of its 4 files are missing');
  writeFileSync(manifest, readFileSync(manifest, 'utf8').replace(/.*\n$/, ''));
  await expect(again()).rejects.toThrow('was changed');
});

it('a list opens after all has moved, names a lost key, and still opens in version 1', async () => {
  const { root, cases } = await indexed({ a: [...dicomSlices(thick), ...scout] });
  const moved = join(scratchFolder(), 'moved');
  renameSync(root, moved);
  const list = cases[0].image.replace(root, moved);
  const scan = await readVolume(list);
  rmSync(join(moved, 'cohort-PRIVATE-key.csv'));
  await expect(readVolume(list)).rejects.toThrow('not in the key cohort-PRIVATE-key.csv');
  writeFileSync(list, JSON.stringify({ version: 1, files: [1, 2, 3, 4].map((i) => `../export/a/IM${i}`) }));
  expect(await readVolume(list)).toEqual(scan);
});

it("a cohort's listing and check name no patient whose DICOM folder is in it", async () => {
  const at = await folderWith({ 'labels/Quixote_Jane.nii': row([0]), 'labels/p2.nii': row([0]) });
  saveDicom(at('images/Quixote_Jane'), dicomSlices(thick, { pixels: [0, 0, 0, 0, 0, 0] }));
  saveDicom(at('images/p2'), dicomSlices(thick, { name: 'Zorro^Max', id: 'MRN0077', study: '2.25.9' }));
  const { cases, problems } = await checkDataset(at(), { column: 'annotation' });
  const name = expect.stringMatching(/^case-/);
  expect(cases).toMatchObject([{ name }, { name, label: at('labels/Quixote_Jane.nii') }]);
  expect(problems).toContainEqual(
    expect.objectContaining({ case: cases[1].name, message: expect.stringContaining('the scan is blank') }),
  );
  expect(problems.map(({ code }) => code)).toContain('grid-mismatch');
  expect(JSON.stringify(problems)).not.toMatch(/quixote|p2/i);
  await expect(readDataset(at('images/Quixote_Jane'))).rejects.toMatchObject({ file: cases[1].name });
});

describe('labels in an export', () => {
  const outline = (names, fields?) =>
    dicomSegmentation(
      names,
      names.map((_, i) => [i + 1, 5, [1, 1 - i, 0, 0, 0, 0]]),
      fields,
    );
  const triangle = [
    [-4.2, 7.5, 10],
    [-3.5, 7.5, 10],
    [-4.2, 8.5, 10],
  ];
  const scans = [...dicomSlices(thick, { time: '1015' }), ...dicomSlices(thin, { number: 3, time: '1015' })];

  it('choose their series, count together, and name nobody', async () => {
    const { manifest, cases } = await indexed({
      scans,
      Quixote: [outline(['Liver', 'Tumour']), dicomStructureSet({ spleen: [triangle] })],
    });
    expect(cases).toMatchObject([{ series: expect.stringMatching(/^series 2/), findings: [] }]);
    expect(`${readFileSync(manifest)}${readFileSync(cases[0].label)}`).not.toMatch(/quixote/i);
    const { labels, organs, overlapped } = await loadOrgans((await readDataset(manifest)).cases[0]);
    expect([organs, overlapped]).toEqual([['liver', 'spleen', 'tumour'], ['liver']]);
    expect(labels.data.join('')).toBe('000000310000000002000000');
    expect((await checkDataset(manifest)).problems.map(({ code }) => code)).toEqual(['overlap']);
  });

  it('are not guessed among readers, nor taken from another scan', async () => {
    const readers = ['A', 'B'].map((description, i) =>
      outline(['aneurysm'], { description, number: 90 + i }),
    );
    const stray = outline(['aneurysm'], { number: 95, seriesLinks: [{ series: '2.25.1.8' }] });
    const both = await indexed({ scans, readers, Quixote: [stray] });
    expect(both.cases[0].annotation).toBeUndefined();
    expect(both.cases[0].findings.map(({ code }) => code)).toEqual(['stray-labels', 'several-labels']);
    const wrong = { ...both.cases[0], annotation: join(both.root, 'export/Quixote') };
    await expect(loadAneurysms(wrong)).rejects.toThrow(/^case-\w+: these labels belong to another scan/);
    const { cases } = await indexed({ scans, readers }, { labelDescriptions: ['b'] });
    expect(await loadAneurysms(cases[0])).toMatchObject([{ centre: [4.75, -7, 5] }]);
  });
});
