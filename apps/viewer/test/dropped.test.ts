import { dicomSlices } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { droppedCase, sortDropped } from '../src/cases/dropped.js';
import { latestOnly } from '../src/workers/threads.js';

const [slice] = dicomSlices([0]);
const sorted = async (...paths) =>
  (await sortDropped(paths.map((path) => new File([/IM\d|DICOMDIR/.test(path) ? slice : 'x'], path)))).map(
    ({ name, scan, annotation }) => [name, scan.length, annotation?.name],
  );

it('finds volumes and DICOM folders, and pairs annotations by name', async () => {
  expect(
    await sorted(
      ...['s/images/c10.NII.GZ', 's/images/c2.mhd', 's/images/._c2.mhd', 's/notes/README', 's/DICOMDIR'],
      ...['s/points/c2.fcsv', 's/points/c2.mrk.json', 's/points/c10.fcsv', 's/tof/IM1', 's/tof/IM2'],
    ),
  ).toEqual([
    ['c2', 1, 's/points/c2.mrk.json'],
    ['c10', 1, 's/points/c10.fcsv'],
    ['tof', 2, undefined],
  ]);
});

it("never gives a scan its namesake's annotation", async () => {
  expect(await sorted('a/tof.nii', 'b/tof.nii', 'b/tof.mrk.json')).toEqual([
    ['a/tof', 1, undefined],
    ['b/tof', 1, 'b/tof.mrk.json'],
  ]);
});

it('pairs a lone scan with a lone annotation, but not with detections', async () => {
  expect(await sorted('a.hdr', 'a.img', 'F.mrk.json')).toEqual([['a', 2, 'F.mrk.json']]);
  expect(await sorted('a.nii', 'detections.mrk.json')).toEqual([['a', 1, undefined]]);
});

it('leaves a case unread, and names the file, if its annotation is damaged', async () => {
  const { store } = await droppedCase({
    name: 'a',
    scan: [],
    annotation: new File(['{'], 'a.mrk.json'),
  }).open();
  const { work, notes } = await store.load();
  expect(work.read).toBe(false);
  expect(notes.join()).toContain('a.mrk.json: this JSON is damaged');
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
