import { relative } from 'node:path';
import { expect, it } from 'vitest';
import { isDataset, readDataset } from '../src/node.js';
import { folderWith } from './files.js';

/** Reads a folder of empty files and given ones. Each case is a line of its name, files, patient and split. */
async function listed(empty, files = {}) {
  const path = await folderWith({ ...Object.fromEntries(empty.map((name) => [name, ''])), ...files });
  expect(await isDataset(path())).toBe(true);
  const { layout, cases, findings } = await readDataset(path());
  const short = (text = '-') =>
    text.startsWith(path()) ? relative(path(), text).replaceAll('\\', '/') : text;
  return {
    layout,
    cases: cases.map(({ name, image, annotation, label, patient, split }) =>
      [name, image, annotation, label, patient, split].map(short).join(' '),
    ),
    names: cases[0].labelNames,
    findings: findings.map(({ code }) => code),
  };
}

it('ADAM, with its follow-ups and its unread test cases', async () => {
  const filesOf = (name) =>
    ['orig/TOF.nii.gz', 'pre/TOF.nii.gz', 'location.txt', 'aneurysms.nii.gz'].map(
      (file) => `${name}/${file}`,
    );
  expect(await listed([...filesOf('10045B'), ...filesOf('10045F'), '10090/pre/TOF.nii.gz'])).toMatchObject({
    layout: 'ADAM',
    cases: [
      '10045B 10045B/orig/TOF.nii.gz 10045B/location.txt - 10045 -',
      '10045F 10045F/orig/TOF.nii.gz 10045F/location.txt - 10045 -',
      '10090 10090/pre/TOF.nii.gz - - 10090 -',
    ],
  });
});

it('Lausanne, where only a control is healthy', async () => {
  const at = (subject, session, file) =>
    `sub-${subject}/ses-${session}/anat/sub-${subject}_ses-${session}_${file}.nii.gz`;
  const masks = 'derivatives/manual_masks/';
  const files = [
    ...[at(1, 1, 'angio'), at(1, 1, 'T1w'), masks + at(1, 1, 'desc-brain_mask')],
    ...[at(2, 1, 'angio'), masks + at(2, 1, 'desc-Lesion_1_mask')],
    ...[at(2, 2, 'angio'), masks + at(2, 2, 'desc-brain_mask')],
  ];
  const participants =
    'participant_id\texam_date\tgroup\nsub-1\t1\tcontrol\nsub-2\t1\tpatient\nsub-2\t2\tpatient\n';
  expect((await listed(files, { 'participants.tsv': participants })).cases).toEqual([
    `sub-1_ses-1 ${at(1, 1, 'angio')} none - sub-1 -`,
    `sub-2_ses-1 ${at(2, 1, 'angio')} ${masks}sub-2/ses-1/anat - sub-2 -`,
    `sub-2_ses-2 ${at(2, 2, 'angio')} - - sub-2 -`,
  ]);
});

it("Assis's patient folders, with their saved split", async () => {
  const points = 'x,y,z\n1,2,3\n1,5,7';
  const { cases } = await listed(
    ['P1/raw.nii', 'P1/noskull.nii.gz', 'P2/volume.nii.gz', 'P3/volume.nii.gz', 'P3/points.csv'],
    {
      'P1/config.json': { 'init volume': '/elsewhere/P1/raw.nii', 'pts aneurysm': 'G.csv' },
      'P1/G.csv': points,
      'P2/F.csv': 'x,y,z\n',
      'P3/config.json': { 'init volume': 'volume.nii.gz' },
      '0Work/split_pats.json': { 'training list': ['/elsewhere/P1'], 'testing list': ['/elsewhere/P2/'] },
    },
  );
  expect(cases).toEqual([
    'P1 P1/raw.nii P1/G.csv - - train',
    'P2 P2/volume.nii.gz none - - test',
    'P3 P3/volume.nii.gz - - - -',
  ]);
});

it('patient folders with one mask an organ', async () => {
  expect((await listed(['s1/ct.nii.gz', 's1/segmentations/liver.nii.gz'])).cases).toEqual([
    's1 s1/ct.nii.gz - s1/segmentations - -',
  ]);
});

it.each([
  ['AbdomenCT-1K-ImagePart1/', 'Mask/'],
  ['', ''],
])('AbdomenCT-1K in %j and %j', async (scans, masks) => {
  const [scan, mask] = [`${scans}Case_00001_0000.nii.gz`, `${masks}Case_00001.nii.gz`];
  expect(await listed([scan, mask, `${scans}._Case_00001_0000.nii.gz`])).toEqual({
    layout: 'AbdomenCT-1K',
    cases: [`Case_00001 ${scan} - ${mask} Case_00001 -`],
    names: { 1: 'liver', 2: 'kidneys', 3: 'spleen', 4: 'pancreas' },
    findings: [],
  });
});

it("SCONet's lists", async () => {
  const files = [
    'volumes/Case_00001_0000',
    'volumes/Case_00442_0000_2',
    'segmentations/Case_00001',
    'segmentations/Case_00442_2',
  ];
  const lists = { 'train.lst': 'Case_00001_0000\r\nCase_00002_0000\r\n', 'val.lst': 'Case_00442_0000_2' };
  expect(await listed([...files.map((file) => `${file}.nii.gz`), 'volumes/id.lst'], lists)).toMatchObject({
    cases: [
      `Case_00001 ${files[0]}.nii.gz - ${files[2]}.nii.gz Case_00001 train`,
      `Case_00442_2 ${files[1]}.nii.gz - ${files[3]}.nii.gz Case_00442 validation`,
    ],
    findings: ['no-scan'],
  });
});

it('Decathlon', async () => {
  const json = {
    modality: { 0: 'CT' },
    labels: { 0: 'background', 1: 'spleen' },
    training: [{ image: './imagesTr/s_2.nii.gz', label: './labelsTr/s_2.nii.gz' }],
    test: ['./imagesTs/s_1.nii.gz'],
  };
  expect(
    await listed(['imagesTr/s_2.nii.gz', 'labelsTr/s_2.nii.gz', 'imagesTs/s_1.nii.gz'], {
      'dataset.json': json,
    }),
  ).toEqual({
    layout: 'Decathlon',
    cases: ['s_2 imagesTr/s_2.nii.gz - labelsTr/s_2.nii.gz - train', 's_1 imagesTs/s_1.nii.gz - - - test'],
    names: json.labels,
    findings: [],
  });
});

it('nnU-Net, with channels, regions and an ignore label', async () => {
  const json = {
    channel_names: { 0: 'PET', 1: 'CT' },
    labels: { background: 0, kidney: [1, 2], tumour: 2, ignore: 3 },
    numTraining: 2,
  };
  expect(
    await listed(['imagesTr/k_0000.nii', 'imagesTr/k_0001.nii', 'labelsTr/k.nii'], { 'dataset.json': json }),
  ).toEqual({
    layout: 'nnU-Net',
    cases: ['k imagesTr/k_0001.nii - labelsTr/k.nii - train'],
    names: { 0: 'background', 1: 'kidney', 2: 'tumour', 3: 'ignore' },
    findings: ['count'],
  });
});

it('nnU-Net with aneurysm masks serves as an annotation', async () => {
  const json = { labels: { background: 0, Aneurysm: 1 } };
  const { cases } = await listed(['imagesTr/a_0000.nii', 'labelsTr/a.nii'], { 'dataset.json': json });
  expect(cases).toEqual(['a imagesTr/a_0000.nii labelsTr/a.nii labelsTr/a.nii - train']);
});

it("a lab's own files, paired by name", async () => {
  expect(
    await listed(['a.nii', 'a.mrk.json', 'a.json', 'b_ct.nii', 'b_seg.nii', 'c.nii', 'd_seg.nii', 'README']),
  ).toMatchObject({
    cases: ['a a.nii a.mrk.json - - -', 'b_ct b_ct.nii b_seg.nii b_seg.nii - -', 'c c.nii - - - -'],
    findings: ['unpaired'],
  });
});

it.each(['', 'images/'])('a scan named %sct does not hide the others', async (folder) => {
  expect((await listed([`${folder}ct.nii`, `${folder}ct2.nii`])).cases).toHaveLength(2);
});

it('a scan, a DICOM folder and a folder of series are no data sets', async () => {
  const path = await folderWith({ 'a/1.dcm': '', 'a/converted.nii': '', 'b/IMAGES/S1/IM1': '' });
  for (const name of ['a/converted.nii', 'a', 'b']) expect(await isDataset(path(name))).toBe(false);
});

it.each([
  [{ 'dataset.json': '{"labels": ', 'imagesTr/a_0000.nii': '' }, 'dataset.json: this JSON is damaged'],
  [
    { 'dataset.json': { labels: { liver: 'one' } }, 'imagesTr/a_0000.nii': '' },
    'dataset.json: "labels" must',
  ],
  [{ 'dataset.json': { labels: { a: 1 }, training: [null] } }, 'dataset.json: each train case needs'],
  [
    { 'dataset.json': { labels: { a: 1 } }, 'imagesTr/a_0000.nii': '', 'labelsTr/b.nii': '' },
    'b: the image imagesTr/b_0000.nii',
  ],
  [{ 'a.nii': '', 'a.nii.gz': '' }, 'the case name "a" is already used for'],
])('%j is refused', async (files, words) => {
  await expect(readDataset((await folderWith(files))())).rejects.toThrow(words);
});

it("nnU-Net's dataset key lists files anywhere", async () => {
  const dataset = { a: { images: ['../x/t1.nii', '../x/ct.nii'], label: '../x/seg.nii' } };
  const json = { channel_names: { 0: 'T1', 1: 'CT' }, labels: { liver: 1 }, dataset };
  const path = await folderWith({ 'raw/dataset.json': json, 'x/ct.nii': '', 'x/seg.nii': '' });
  expect(await readDataset(path('raw'))).toMatchObject({
    layout: 'nnU-Net',
    cases: [{ name: 'a', image: path('x/ct.nii'), label: path('x/seg.nii'), split: 'train' }],
  });
});
