import { readFileSync, readdirSync, statSync, truncateSync } from 'node:fs';
import { dicomSlices, saveDicom } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { readRows, smallData } from './small-data.js';

const identifiers = /quixote|jane|zorro|mrn00/i;

async function withExport() {
  const { at, head } = await smallData();
  const [columns, rows, slices] = head.size;
  const series = (patient) =>
    dicomSlices([...Array(slices).keys()], (z) => {
      const pixels = head.data.subarray(z * rows * columns, (z + 1) * rows * columns);
      return { modality: 'MR', rows, columns, spacing: [1, 1], pixels, ...patient };
    });
  saveDicom(at('pacs/Quixote_Jane/tof'), series({}));
  saveDicom(at('pacs/MRN0077 Zorro/tof'), series({ name: 'Zorro^Max', id: 'MRN0077', study: '2.25.9' }));
  await tomokit('model', 'init', 'aneurysm', '--preset', 'tiny', '--out', at('model'));
  const detect = (...scans) =>
    tomokit('detect', ...scans.map((scan) => at(scan)), '--model', at('model'), '--out', at('out'), '--json');
  const written = () =>
    readdirSync(at('out'), { recursive: true })
      .map(
        (name) => name + (statSync(at('out', name)).isFile() ? readFileSync(at('out', name), 'latin1') : ''),
      )
      .join();
  return { at, detect, written };
}

it.each([
  ['pacs/Quixote_Jane', 'pacs/MRN0077 Zorro'],
  ['pacs/Quixote_Jane/tof', 'pacs/MRN0077 Zorro/tof'],
])('detect gives %s and %s the pseudonyms of index and info', async (...scans) => {
  const { at, detect, written } = await withExport();
  const first = await detect(...scans);
  expect(first.status).toBe(0);
  expect(JSON.stringify(first) + written()).not.toMatch(identifiers);
  const names = readRows(at('out/cohort.csv')).map((row) => row.case);
  await tomokit('index', at('pacs'), '--out', at('index.csv'));
  expect(
    readRows(at('index.csv'))
      .map((row) => row.case)
      .sort(),
  ).toEqual(names.toSorted());
  expect((await tomokit('info', at(scans[0]))).stdout).toContain(names[0]);
  expect(JSON.parse((await detect(...scans)).stdout).cases).toMatchObject([
    { skipped: true },
    { skipped: true },
  ]);
});

it("one patient's results are not replaced by another's, whose path looks the same", async () => {
  const { detect } = await withExport();
  await detect('pacs/Quixote_Jane/tof');
  const { status, stderr } = await detect('pacs/MRN0077 Zorro/tof');
  expect([status, stderr]).toEqual([2, expect.stringContaining('a result for another scan')]);
  expect(stderr).not.toMatch(identifiers);
});

it('no command names the patient, whether the series is sound or damaged', async () => {
  const { at, detect, written } = await withExport();
  const scan = at('pacs/Quixote_Jane');
  const runAll = async () => [
    await tomokit('info', scan, '--json'),
    await tomokit('convert', scan, at('out/a.nrrd')),
    await tomokit('skullstrip', scan, '--out', at('out/b.nii')),
    await tomokit('index', scan, '--out', at('index.csv')),
    await detect('pacs/Quixote_Jane'),
  ];
  const sound = await runAll();
  truncateSync(at('pacs/Quixote_Jane/tof/IM5'), 600);
  const damaged = await runAll();
  expect([...sound, ...damaged].map(({ status }) => status).join('')).toBe('0000011111');
  expect(JSON.stringify([sound, damaged]) + written()).not.toMatch(identifiers);
});
