import { dataPath, describeWithData } from '@tomokit/testing';
import { volumeOn } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { distinctOrgans, findOrgan } from '../src/internal.js';
import { listOrgans, loadOrgans, readDataset } from '../src/node.js';
import { folderWith, row, segmentation } from './files.js';

const organs = ['liver', 'kidneys', 'spleen'];

/** The label is the first file, or its folder. */
async function load(files, more = {}) {
  const path = await folderWith({ 'scan.nii': row([0, 0, 0, 0]), ...files });
  const label = path(Object.keys(files)[0].split('/')[0]);
  const { labels, unlabelled, overlapped } = await loadOrgans(
    { name: 'a', image: path('scan.nii'), label, ...more },
    { organs },
  );
  return { labels: [...labels.data], unlabelled, overlapped };
}

it('names match in any spelling, and a side belongs to its pair', () => {
  const known = ['gall bladder', 'left kidney', 'right kidney', 'lungs', 'L1'];
  const names = ['Gallbladder', 'kidney_right', 'KidneyL', 'lung_left', 'l1', 'kidneys', 'bladder'];
  expect(names.map((name) => findOrgan(name, known))).toEqual([0, 2, 1, 3, 4, -1, -1]);
  expect(distinctOrgans(['Background', 'Liver', 'liver', 'kidney_left', 'Right Kidney', 'ignore'])).toEqual([
    'liver',
    'kidney_left',
    'right kidney',
  ]);
  expect(distinctOrgans(['kidney_left', 'Right Kidney'], ['kidneys'])).toEqual(['kidneys']);
});

it('renumbers by name, from whole-valued floats too, and keeps the ignore label', async () => {
  const floats = volumeOn(row([0, 0, 0, 0]), Float32Array.of(1, 255, 3, 7));
  const labelNames = { 1: 'spleen', 2: 'kidney_left', 3: 'kidney_right', 7: 'ignore', 255: 'Liver' };
  expect(await load({ 'a.nii': floats }, { labelNames })).toMatchObject({
    labels: [3, 1, 2, 255],
    unlabelled: [],
  });
  await expect(load({ 'a.nii': floats }, { labelNames: { 1: 'liver' } })).rejects.toThrow(
    'labels 3, 7, 255 have no name',
  );
  await expect(load({ 'a.nii': floats })).rejects.toThrow('nothing says what its numbers mean');
  floats.data[0] = 0.5;
  await expect(load({ 'a.nii': floats }, { labelNames })).rejects.toThrow('a.nii: labels are whole numbers');
});

it('tells an organ that was not outlined from one that is absent', async () => {
  const [files, labelNames] = [{ 'a.nii': row([1, 0, 0, 0]) }, { 1: 'liver', 2: 'spleen' }];
  expect((await load(files, { labelNames })).unlabelled).toEqual(['kidneys']);
  expect((await load(files, { labelNames, labelled: ['Liver'] })).unlabelled).toEqual(['kidneys', 'spleen']);
  await expect(load(files, { labelNames, labelled: ['livre'] })).rejects.toThrow('said to have livre');
});

it('reads a folder with one mask an organ, and opens no other', async () => {
  const files = {
    'f/kidney_left.nii': row([255, 0, 0, 0]),
    'f/kidney_right.nii': row([0, 1, 0, 0]),
    'f/spleen.nii': row([0, 0, 0, 0]),
  };
  expect(await load({ ...files, 'f/rib.nii': row([1, 2]) })).toEqual({
    labels: [2, 2, 0, 0],
    unlabelled: ['liver'],
    overlapped: [],
  });
  await expect(load({ 'f/liver.nii': row([1, 2, 0, 0]) })).rejects.toThrow('liver.nii: a mask of one organ');
});

it("reads Slicer's segments by name: in layers, and cropped", async () => {
  const layers = segmentation([
    [
      [1, 1, 2, 0],
      ['Spleen', 'Liver'],
    ],
    [[0, 1, 0, 0], ['kidneys']],
  ]);
  expect(await load({ 'a.seg.nrrd': layers })).toEqual({
    labels: [3, 2, 1, 0],
    unlabelled: [],
    overlapped: ['spleen'],
  });
  const box = (origin) => ({ 'a.seg.nrrd': segmentation([[[1, 1], ['liver']]], origin) });
  expect((await load(box(12))).labels).toEqual([0, 1, 1, 0]);
  for (const origin of [13, 30]) await expect(load(box(origin))).rejects.toThrow('grids differ');
});

it("lists a cohort's organs from its rows, its labels.json and its files", async () => {
  const path = await folderWith({
    'manifest.csv': 'case,image,label,label_names\na,a.nii,a.nii,\nb,a.nii,a.nii,1=aorta\nc,a.nii,f,',
    'labels.json': { labels: { background: 0, kidneys: 1 } },
    'a.nii': row([1]),
    'f/kidney_left.nii': row([1]),
    'f/liver.nii': row([0]),
  });
  expect(await listOrgans((await readDataset(path())).cases)).toEqual(['kidneys', 'aorta', 'liver']);
});

describeWithData("Slicer's own segmentation", () => {
  it('joins its two lungs', async () => {
    const at = (name) => dataPath('formats/nrrd/slicerio', name);
    const entry = { name: 'a', image: at('CTChest4.nrrd'), label: at('SegmentationOverlapping.seg.nrrd') };
    const { labels } = await loadOrgans(entry, { organs: ['lungs', 'ribs'] });
    // Counted with SimpleITK: labels 5 and 6, and label 1.
    expect([1, 2].map((label) => labels.data.filter((value) => value === label).length)).toEqual([
      68150, 8487,
    ]);
  });
});
