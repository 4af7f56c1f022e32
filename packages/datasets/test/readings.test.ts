import { createHash } from 'node:crypto';
import { openAsBlob } from 'node:fs';
import { formatReading, formatVerdicts } from '@tomokit/annotations';
import { dicomSlices, saveDicom } from '@tomokit/testing';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { expect, it } from 'vitest';
import { checkDataset, loadAneurysms, readDataset, scanHash } from '../src/node.js';
import { listForReading } from '../src/node/internal.js';
import { boundsOf, sampledBytes, savedForScan } from '../src/scan-id.js';
import { folderWith, row } from './files.js';

const aneurysms = [{ neck: [10, 0, 0], dome: [14, 0, 0] }];
const scan = row([1, 2, 3, 4]);
const slicerLine = { markups: JSON.parse(formatReading({ aneurysms, read: true })).markups };

const layouts = {
  'scans alone': { 'a.nii': scan },
  'an empty cell': { 'manifest.csv': 'case,image,annotation\na,s.nii,\n', 's.nii': scan },
  'a healthy case': { 'manifest.csv': 'case,image,annotation\na,s.nii,none\n', 's.nii': scan },
  'a table': { 'a.nii': scan, 'a.csv': 'x,y,z,radius\n16,0,0,1\n' },
  'a mask': {
    'images/a.nii': scan,
    'labels/a.nii': row([0, 0, 0, 1]),
    'labels.json': { labels: { aneurysm: 1 } },
  },
  'a Slicer file': { 'a.nii': scan, 'a.mrk.json': slicerLine },
  'patient folders': { 'a/volume.nii': scan, 'a/F.mrk.json': slicerLine },
  ADAM: { 'a/orig/TOF.nii': scan, 'a/location.txt': '3, 0, 0, 1\n' },
  BIDS: { 'sub-a/anat/sub-a_angio.nii': scan },
  'nnU-Net': { 'dataset.json': { labels: { background: 0, aneurysm: 1 } }, 'imagesTr/a_0000.nii': scan },
};

it.each(Object.entries(layouts))('a saved reading settles a case of %s', async (_, files) => {
  const at = await folderWith(files);
  const { layout } = await readDataset(at());
  const [{ reading, verdicts }] = (await listForReading(at())).cases;
  await writeFileAtomically(verdicts, formatVerdicts([]));
  async function after(saved) {
    await writeFileAtomically(reading, formatReading(saved));
    expect((await listForReading(at())).cases).toMatchObject([{ reading, verdicts }]);
    const dataset = await readDataset(at());
    expect(dataset.layout).toBe(layout);
    expect(dataset.findings.filter(({ code }) => !['replaced', 'unnamed'].includes(code))).toEqual([]);
    return dataset.cases[0];
  }
  expect((await after({ aneurysms, read: false })).annotation).toBeUndefined();
  expect((await after({ aneurysms: [], read: false })).annotation).toBeUndefined();
  expect((await after({ aneurysms: [], read: true })).annotation).toBe('none');
  expect(await loadAneurysms(await after({ aneurysms, read: true }))).toMatchObject(aneurysms);
  expect((await checkDataset(at())).problems.filter(({ severity }) => severity === 'error')).toEqual([]);
});

it("keeps one case's reading from changing another case, or another manifest", async () => {
  const manifest = 'case,image,annotation\na,s.nii,p.mrk.json\nb,s.nii,p.mrk.json\n';
  const at = await folderWith({
    'one.csv': manifest,
    'two.csv': manifest,
    's.nii': scan,
    'p.mrk.json': slicerLine,
  });
  const [{ reading }] = (await listForReading(at('one.csv'))).cases;
  await writeFileAtomically(reading, formatReading({ aneurysms: [], read: true }));
  const annotations = async (name) => (await readDataset(at(name))).cases.map(({ annotation }) => annotation);
  expect(await annotations('one.csv')).toEqual(['none', at('p.mrk.json')]);
  expect(await annotations('two.csv')).toEqual([at('p.mrk.json'), at('p.mrk.json')]);
});

it('never takes a draft, a damaged reading or one without its mark for read', async () => {
  const at = await folderWith({
    ...Object.fromEntries(['a', 'b'].map((name) => [`${name}.nii`, scan])),
    'tomokit-readings/a.mrk.json': slicerLine,
    'tomokit-readings/b.mrk.json': '{"markups": [',
    'tomokit-readings/c.mrk.json': formatReading({ aneurysms, read: false }),
  });
  const { cases, findings } = await readDataset(at());
  expect(cases[0].annotation).toBeUndefined();
  expect(findings.map(({ code }) => code)).toEqual(['unmarked', 'no-scan']);
  await expect(loadAneurysms(cases[1])).rejects.toThrow('b.mrk.json: this JSON is damaged');
  await expect(loadAneurysms({ ...cases[0], annotation: at('tomokit-readings/c.mrk.json') })).rejects.toThrow(
    'draft',
  );
});

it('counts a reading only for the scan that it was made on, in any format', async () => {
  const [other, moved] = [row([1, 2, 3, 5]), row([1, 2, 3, 4], 2, 12)];
  const at = await folderWith({
    'a.nii': scan,
    'b.mhd': scan,
    'c.nii': other,
    'd.nii': moved,
    'e.nii': other,
  });
  const sample = createHash('sha256')
    .update(await sampledBytes([at('a.nii')], (file) => openAsBlob(file)))
    .digest('hex');
  const named = { voxels: scanHash(scan), boundsMm: boundsOf(scan), sample };
  const text = savedForScan(formatReading({ aneurysms: [], read: true }), named);
  for (const name of 'abcd') await writeFileAtomically(at(`tomokit-readings/${name}.mrk.json`), text);
  await writeFileAtomically(at('e.mrk.json'), text);
  const { cases, findings } = await readDataset(at());
  expect(cases.filter(({ annotation }) => annotation).map(({ name }) => name)).toEqual(['a', 'b']);
  expect(findings).toMatchObject([{ code: 'other-scan', message: expect.stringMatching(/c, d, e$/) }]);
});

it('leaves a Slicer file that training would refuse for a reader to settle', async () => {
  const lone = { type: 'Fiducial', controlPoints: [{ position: [-12, 0, 0] }] };
  const at = await folderWith({
    ...Object.fromEntries([...'abcd'].map((name) => [`${name}.nii`, scan])),
    'a.mrk.json': slicerLine,
    'b.mrk.json': { markups: [...slicerLine.markups, lone] },
    'c.mrk.json': { markups: [] },
    'd.mrk.json': '{',
  });
  expect((await listForReading(at())).cases.map(({ read }) => read)).toEqual([true, false, false, false]);
});

it.each([
  ['tomokit-readings/a.mrk.json', 'cohort.csv'],
  ['tomokit-readings-cohort/a.mrk.json', ''],
  ['a/tomokit-readings/volume.mrk.json', ''],
])('warns that %s is not used for "%s"', async (file, path) => {
  const at = await folderWith({
    'a/volume.nii': scan,
    'cohort.csv': 'case,image,annotation\na,a/volume.nii,none\n',
    [file]: formatReading({ aneurysms, read: true }),
  });
  expect((await readDataset(at(path))).findings).toMatchObject([{ severity: 'warning', code: 'elsewhere' }]);
});

it('keeps a DICOM study one scan once it has readings, and says when folders become cases', async () => {
  const at = await folderWith({ 'tomokit-readings/tof.verdicts.json': formatVerdicts([]) });
  const heights = [0, 1, 2, 3, 4];
  saveDicom(at('reformat'), dicomSlices(heights, { number: 3, imageType: ['DERIVED', 'SECONDARY'] }));
  saveDicom(at('tof'), dicomSlices(heights));
  expect(await readDataset(at())).toMatchObject({
    cases: [{ name: expect.stringMatching(/^case-/), image: at('tof') }],
    findings: [],
  });
  saveDicom(at('visit'), dicomSlices(heights, { study: '2.25.2' }));
  const { cases, findings } = await readDataset(at());
  expect([cases.length, findings.map(({ code }) => code)]).toEqual([3, ['dicom-folders']]);
});
