import { cpSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { truncateSync, writeFileSync } from 'node:fs';
import { formatReading, formatTable } from '@tomokit/annotations';
import { readDataset } from '@tomokit/datasets/node';
import { dicomSlices, saveDicom } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { readRows, smallData } from './small-data.js';

// Neither folder's name can be told from the headers.
const [first, second] = ['pacs/Yamada_Hanako', 'pacs/Ivanov 3.2.61'];
const identifiers = /yamada|hanako|ivanov|3\.2\.61|pacs|quixote|zorro|mrn00/i;

async function withExport() {
  const { at, head } = await smallData();
  const [columns, rows, slices] = head.size;
  const series = (patient, shift) =>
    dicomSlices([...Array(slices).keys()], (z) => {
      const pixels = head.data
        .subarray(z * rows * columns, (z + 1) * rows * columns)
        .map((one) => one + shift);
      return { modality: 'MR', rows, columns, spacing: [1, 1], pixels, ...patient };
    });
  saveDicom(at(first, 'tof'), series({}, 0));
  saveDicom(at(second, 'tof'), series({ name: 'Zorro^Max', id: 'MRN0077', study: '2.25.9' }, 1));
  await tomokit('model', 'init', 'aneurysm', '--preset', 'tiny', '--out', at('model'));
  const detect = (...scans) =>
    tomokit('detect', ...scans.map((scan) => at(scan)), '--model', at('model'), '--out', at('out'), '--json');
  const written = (folder = 'out') =>
    readdirSync(at(folder), { recursive: true })
      .map(
        (name) =>
          name + (statSync(at(folder, name)).isFile() ? readFileSync(at(folder, name), 'latin1') : ''),
      )
      .join()
      // Pictures in base 64 hold any short word.
      .replace(/base64,[\w+/]+/g, '');
  const statuses = () => readRows(at('out/cohort.csv')).map(({ status }) => status);
  return { at, detect, written, statuses, series };
}

it.each([
  [first, second],
  [`${first}/tof`, `${second}/tof`],
])('detect gives %s and %s the pseudonyms of index and info, and a key', async (...scans) => {
  const { at, detect, written } = await withExport();
  const run = await detect(...scans);
  expect(run.status).toBe(0);
  expect(JSON.stringify(run) + written()).not.toMatch(identifiers);
  const names = readRows(at('out/cohort.csv')).map((row) => row.case);
  expect(readRows(at('out-PRIVATE-key.csv'), 'pseudonym')).toEqual(
    names.map((pseudonym, i) => ({ pseudonym, path: at(scans[i]) })),
  );
  await tomokit('index', at('pacs'), '--out', at('index.csv'));
  expect(new Set(readRows(at('index.csv')).map((row) => row.case))).toEqual(new Set(names));
  expect((await tomokit('info', at(scans[0]))).stdout).toContain(names[0]);
  expect(JSON.parse((await detect('index.csv')).stdout).cases).toMatchObject([
    { skipped: true },
    { skipped: true },
  ]);
});

it('a share that is not mounted fails its own cases, under their pseudonyms', async () => {
  const { at, detect, written, statuses } = await withExport();
  await detect(first);
  renameSync(at('pacs'), at('away'));
  const run = await detect(first, second);
  expect([statuses(), JSON.stringify(run) + written()]).toEqual([
    ['failed', 'failed'],
    expect.not.stringMatching(identifiers),
  ]);
  renameSync(at('away'), at('pacs'));
  expect(JSON.parse((await detect(first, second)).stdout).cases).toMatchObject([
    { skipped: true },
    { skipped: false },
  ]);
  expect(statuses()).toEqual(['ok', 'ok']);
});

it("one patient's results are not replaced by another's whom an anonymiser gave the same UIDs", async () => {
  const { at, detect, series, statuses } = await withExport();
  saveDicom(at(second, 'tof'), series({}, 1));
  await detect(first);
  const { status, stderr } = await detect(second);
  expect([status, stderr]).toEqual([2, expect.stringContaining('a result for another scan')]);
  expect(stderr).not.toMatch(identifiers);
  expect([(await detect(first, second)).status, statuses()]).toEqual([0, ['ok', 'ok']]);
});

it('no command names the patient, whether the series is sound or damaged', async () => {
  const { at, detect, written } = await withExport();
  const runAll = async () => [
    await tomokit('info', at(first), '--json'),
    await tomokit('convert', at(first), at('out/a.nrrd')),
    await tomokit('skullstrip', at(first), '--out', at('out/b.nii')),
    await tomokit('index', at(first), '--out', at('index.csv')),
    await detect(first),
  ];
  const sound = await runAll();
  truncateSync(at(first, 'tof/IM5'), 600);
  const damaged = await runAll();
  expect([...sound, ...damaged].map(({ status }) => status).join('')).toBe('0000011111');
  expect(JSON.stringify([sound, damaged]) + written() + written('index-series')).not.toMatch(identifiers);
});

it("a manifest's names are used, and the faults of its references show no path", async () => {
  const { at, detect, written } = await withExport();
  cpSync(at('organ.nii.gz'), at(second, 'Ivanov.nii.gz'));
  const list = (annotation) =>
    writeFileSync(
      at('list.csv'),
      `case,image,annotation\np1,${first},none\np2,${second}/tof,${annotation}\n`,
    );
  list('none');
  const truth = ['--truth', at('list.csv'), '--pred', at('out'), '--out', at('out/scores')];
  const runs = [await detect(first, `${second}/tof`), await tomokit('evaluate', 'aneurysm', ...truth)];
  for (const annotation of [`${second}/Ivanov.nii.gz`, second, `${second}/gone.csv`]) {
    list(annotation);
    runs.push(await tomokit('check', at('list.csv'), '--out', at('out/checked')));
    runs.push(await tomokit('evaluate', 'aneurysm', ...truth));
    runs.push(await tomokit('train', 'aneurysm', at('list.csv'), '--preset', 'tiny', '--out', at('out/run')));
  }
  expect(runs.map(({ status }) => status).join('')).toBe('00111111111');
  expect(JSON.stringify(runs) + written()).not.toMatch(identifiers);
});

it('results and readings that are stored under the names of DICOM folders still find their scans', async () => {
  const { at, detect, written } = await withExport();
  await detect(first);
  const [row] = readRows(at('out/cohort.csv'));
  const { model, fingerprint, result } = JSON.parse(
    readFileSync(at('out', row.case, 'finished.json'), 'utf8'),
  );
  const record = JSON.stringify({ version: 1, fingerprint, model, result });
  renameSync(at('out', row.case), at('out/Yamada_Hanako'));
  writeFileSync(at('out/Yamada_Hanako/finished.json'), record);
  // Version 1 had no such files.
  for (const file of ['sacs.nii.gz', 'measurements.mrk.json']) rmSync(at('out/Yamada_Hanako', file));
  writeFileSync(
    at('out/cohort.csv'),
    formatTable([{ ...row, case: 'Yamada_Hanako', input: at(first), mine: 7 }]),
  );
  rmSync(at('out-PRIVATE-key.csv'));
  mkdirSync(at('pacs/tomokit-readings'));
  writeFileSync(
    at('pacs/tomokit-readings/Yamada_Hanako.mrk.json'),
    formatReading({ aneurysms: [], read: true }),
  );

  expect((await readDataset(at('pacs'))).cases).toContainEqual({
    name: row.case,
    image: at(first),
    annotation: 'none',
  });
  const scoring = ['--truth', at('pacs'), '--pred', at('out'), '--out', at('scores')];
  const scored = await tomokit('evaluate', 'aneurysm', ...scoring);
  expect([scored.status, JSON.stringify(scored) + written('scores')]).toEqual([
    0,
    expect.not.stringMatching(identifiers),
  ]);

  expect(JSON.parse((await detect(first)).stdout).cases).toMatchObject([{ case: row.case, skipped: true }]);
  expect(readRows(at('out/cohort.csv'))).toEqual([{ ...row, mine: '7' }]);
  expect(written()).not.toMatch(identifiers);
});
