import { dicomSlices } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { channelFiles } from '../src/cases/channels.js';
import { downloadStem } from '../src/cases/download.js';
import { droppedCase } from '../src/cases/dropped.js';
import { sortDropped } from '../src/cases/sort-dropped.js';
import { latestOnly } from '../src/workers/threads.js';

const [slice] = dicomSlices([0]);
const sorted = async (...paths) =>
  (await sortDropped(paths.map((path) => new File([/IM\d|DICOMDIR/.test(path) ? slice : 'x'], path)))).map(
    ({ name, scan, annotation }) => [name, scan.length, annotation?.name],
  );

const loadWith = async (annotation) =>
  (
    await droppedCase(
      { name: 'a', path: 'a', scan: [new File([], 'a.nii')], annotation },
      'a',
      'place',
    ).open()
  )
    .store({})
    .load();

it('finds volumes and DICOM folders, and pairs annotations by name', async () => {
  expect(
    await sorted(
      ...['s/images/c10.NII.GZ', 's/images/c2.mhd', 's/images/._c2.mhd', 's/notes/README', 's/DICOMDIR'],
      ...['s/points/c2.fcsv', 's/points/c2.mrk.json', 's/points/c10.fcsv', 's/tof/IM1', 's/tof/IM2'],
    ),
  ).toEqual([
    ['c2', 1, 's/points/c2.mrk.json'],
    ['c10', 1, 's/points/c10.fcsv'],
    ['s/tof', 2, undefined],
  ]);
});

it("never gives a scan its namesake's annotation", async () => {
  expect(await sorted('a/tof.nii', 'b/tof.nii', 'b/tof.mrk.json')).toEqual([
    ['a/tof', 1, undefined],
    ['b/tof', 1, 'b/tof.mrk.json'],
  ]);
});

it('takes a reading before any other annotation, and finds tables, F files and its own downloads', async () => {
  const found = await sorted(
    ...['s/a.nii', 's/a.mrk.json', 's/tomokit-readings/a.mrk.json', 's/b.nii', 's/b.csv', 's/F.csv'],
    ...['s/p1/volume.nii', 's/p1/F.csv', 's/p2/volume.nii', 's/p2/F.csv', 's/tomokit-readings/p2.mrk.json'],
    ...['s/p3/volume.nii', `${downloadStem('s/p3/volume')}.mrk.json`],
  );
  expect(found.map(([, , annotation]) => annotation)).toEqual([
    's/tomokit-readings/a.mrk.json',
    's/b.csv',
    's/p1/F.csv',
    's/tomokit-readings/p2.mrk.json',
    's-p3-volume.mrk.json',
  ]);
});

it("gives each reader's copy its own readings", async () => {
  expect(
    await sorted(
      'r1/a.nii',
      'r2/a.nii',
      'r2/b.nii',
      'r1/tomokit-readings/a.mrk.json',
      'r1/tomokit-readings/b.mrk.json',
    ),
  ).toEqual([
    ['r1/a', 1, 'r1/tomokit-readings/a.mrk.json'],
    ['r2/a', 1, undefined],
    ['b', 1, undefined],
  ]);
});

it('takes neither label maps nor results for scans', async () => {
  const paths = [
    ...['d/imagesTr/a_0000.nii', 'd/labelsTr/a.nii', 'b_ct.nii', 'b.seg.nrrd', 'p/ct.nii', 'p/labels.nii'],
    ...['out/a/probability.nii.gz', 'out/a/finished.json', 'z_mask.nii'],
  ];
  const found = await sortDropped(paths.map((path) => new File(['x'], path)));
  expect(found.map(({ name, labels }) => [name, labels?.[0].name])).toEqual([
    ['b_ct', 'b.seg.nrrd'],
    ['a_0000', 'd/labelsTr/a.nii'],
    ['ct', 'p/labels.nii'],
    ['z_mask', undefined],
  ]);
});

it('says that a lone point does not count', async () => {
  const markups = [{ type: 'Fiducial', controlPoints: [{ position: [1, 2, 3] }] }];
  const annotation = new File([JSON.stringify({ markups })], 'a.mrk.json');
  expect((await loadWith(annotation)).notes.join()).toContain('do not count');
});

it('pairs a lone scan with a lone annotation, but not with detections', async () => {
  expect(await sorted('a.hdr', 'a.img', 'F.mrk.json')).toEqual([['a', 2, 'F.mrk.json']]);
  expect(await sorted('a.nii', 'detections.mrk.json')).toEqual([['a', 1, undefined]]);
});

it('leaves a case unread, and names the file, if its annotation is damaged', async () => {
  const { work, fault } = await loadWith(new File(['{'], 'a.mrk.json'));
  expect(work.read).toBe(false);
  expect(fault).toContain('a.mrk.json: this JSON is damaged');
});

it('skips the requests that pile up behind a slow one', async () => {
  const done = [];
  const pause = () => new Promise((resolve) => setTimeout(resolve));
  const ask = latestOnly(async (request) => {
    if (request === 1) [2, 3, 4].forEach(ask);
    await pause();
    done.push(request);
  });
  ask(1);
  await expect.poll(() => done).toEqual([1, 4]);
});

it("gathers a scan's channels from its own folder, and drops none", async () => {
  const paths = ['a/x_0001.nii', 'a/x_0000.nii', 'b/x_0000.nii', 'a/y_0002.nii', 'a/z.nii'];
  const files = paths.map((path) => new File(['x'], path));
  const listed = (await sortDropped(files)).map((one) => droppedCase(one, one.name, one.path));
  const gathered = async (i, names) =>
    (await channelFiles([files[i]], listed, names)).map(([{ name }]) => name);
  expect(await gathered(0, ['T1', 'PET'])).toEqual([paths[1], paths[0]]);
  for (const i of [2, 3, 4]) {
    expect(await gathered(i, ['T1'])).toEqual([paths[i]]);
    await expect(gathered(i, ['T1', 'PET'])).rejects.toThrow('NAME_0001 (PET)');
  }
  await expect(gathered(1, ['T1'])).rejects.toThrow('exactly');
});
