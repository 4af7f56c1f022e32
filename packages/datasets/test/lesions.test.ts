import { expect, it } from 'vitest';
import { loadAneurysms, loadLesions } from '../src/node.js';
import { folderWith, row, segmentation } from './files.js';

/** The annotation is the first file, or its folder. */
async function load(files, more = {}) {
  const path = await folderWith({ 'scan.nii': row([0, 0, 0, 0, 0, 0]), ...files });
  return loadLesions({
    name: 'a',
    image: path('scan.nii'),
    annotation: path(Object.keys(files)[0].split('/')[0]),
    ...more,
  });
}
const places = async (files, more = {}) => {
  const { aneurysms, ignored } = await load(files, more);
  return [aneurysms, ignored].map((spheres) => spheres.map(({ centre }) => centre[0]));
};
const line = (x) => ({
  markups: [{ type: 'Line', controlPoints: [1, -1].map((y) => ({ position: [-x, y, 0] })) }],
});

it('never takes an unread case for a healthy one', async () => {
  expect(await loadAneurysms({ name: 'a', image: 'a.nii', annotation: 'none' })).toEqual([]);
  await expect(loadAneurysms({ name: 'a', image: 'a.nii' })).rejects.toThrow('case a has no annotation');
  await expect(load({ 'a.csv': 'x,y,z\n' })).rejects.toThrow('a.csv: the file holds no points');
  await expect(load({ 'f/notes.doc': '' })).rejects.toThrow('holds no points or mask');
});

it("reads the case's own points, which must lie in the scan", async () => {
  expect((await load({ 'a.csv': 'case,x,y,z\na,11,0,0\na,15,0,0\nb,0,0,0' })).aneurysms).toEqual([
    { centre: [13, 0, 0], radiusMm: 2, neck: [11, 0, 0], dome: [15, 0, 0] },
  ]);
  await expect(load({ 'a.csv': 'x,y,z\n-11,0,0\n-15,0,0' })).rejects.toThrow(
    'a.csv: aneurysm 1, at -13.0, 0.0, 0.0, lies outside',
  );
  expect(await places({ 'a.csv': 'x,y,z,radius,status\n12,0,0,1,\n16,0,0,1,uncertain' })).toEqual([
    [12],
    [16],
  ]);
});

it('reads a mask in any axis order, and one on another grid only when told to', async () => {
  expect((await load({ 'a.nii': row([0, 255, 255, 255, 0, 0]) })).aneurysms).toEqual([
    { centre: [14, 0, 0], radiusMm: 2 },
  ]);
  expect(await places({ 'a.nii': row([0, 0, 1, 1, 1, 0], -2, 20.01) })).toEqual([[14], []]);
  expect(await places({ 'a.nii': row([0, 0, 0, 0, 0, 0]) })).toEqual([[], []]);
  const flipped = { 'a.nii': row([0, 1, 0, 0, 0, 0], -2, 16) };
  await expect(load(flipped)).rejects.toThrow(/a.nii: the two grids differ.*--resample/);
  expect(await places(flipped, { resample: true })).toEqual([[14], []]);
  await expect(load({ 'a.nii': row([1], 2, -50) }, { resample: true })).rejects.toThrow('none of its labels');
});

it('needs a name for any other label', async () => {
  const files = { 'a.nii': row([1, 1, 2, 0, 255, 0]) };
  await expect(load(files)).rejects.toThrow('labels 2, 255 have no name');
  expect(await places(files, { labelNames: { 1: 'vessel', 2: 'aneurysm', 255: 'ignore' } })).toEqual([
    [14],
    [18],
  ]);
  const named = segmentation([
    [
      [1, 2, 0, 3, 0, 0],
      ['ICA', 'Aneurysm 1', 'treated aneurysm'],
    ],
  ]);
  expect(await places({ 'a.seg.nrrd': named })).toEqual([[12], [16]]);
});

it("takes ADAM's spheres from its list, in the mask's voxels, and label 2 as treated", async () => {
  const mask = row([0, 1, 0, 0, 2, 0], -2, 20);
  const files = { 'location.txt': '1, 0, 0, 1.7\n', 'aneurysms.nii.gz': mask };
  const expected = { aneurysms: [{ centre: [18, 0, 0], radiusMm: 1.7 }], ignored: [{ centre: [12, 0, 0] }] };
  expect(await load(files)).toMatchObject(expected);
  expect(await load({ 'aneurysms.nii.gz': mask, ...files })).toMatchObject(expected);
  expect(await places({ 'location.txt': '' })).toEqual([[], []]);
  await expect(load({ ...files, 'location.txt': '' })).rejects.toThrow(
    'lists 0 aneurysms, but the mask has 1',
  );
});

it("keeps Lausanne's touching lesions apart, and passes over its stripped scan", async () => {
  const files = {
    'f/x_desc-Lesion_1_mask.nii.gz': row([1, 0, 0, 0, 0, 0]),
    'f/x_desc-Lesion_2_mask.nii.gz': row([0, 1, 0, 0, 0, 0]),
    'f/x_desc-brain_mask.nii.gz': row([7, 8, 9, 9, 8, 7]),
  };
  expect(await places(files)).toEqual([[10, 12], []]);
  expect([...(await load(files)).mask.data]).toEqual([1, 1, 0, 0, 0, 0]);
  expect(await places({ 'f/x_desc-Lesion_1_mask.nii': row([1, 0, 1, 1, 1, 0]) })).toEqual([[16], []]);
});

it("reads a folder of Slicer's lines, and counts none twice", async () => {
  expect(await places({ 'f/L.mrk.json': line(12), 'f/L_treated.mrk.json': line(18) })).toEqual([[12], [18]]);
  await expect(load({ 'f/L.mrk.json': line(12), 'f/copy.mrk.json': line(12) })).rejects.toThrow(
    'the same aneurysm',
  );
  await expect(load({ 'f/L.mrk.json': line(12), 'f/m.nii': row([1, 1, 0, 0, 0, 0]) })).rejects.toThrow(
    'keep one kind',
  );
});
