import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isResultOf, loadChannels, readDataset, readResults, scanHash } from '@tomokit/datasets/node';
import { encodeModel } from '@tomokit/model-file';
import { dicomSlices, saveDicom, scratchFolder } from '@tomokit/testing';
import { createVolume, labelMapOn, scalingAffine } from '@tomokit/volume';
import { encodeVolume } from '@tomokit/volume-io';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it, vi } from 'vitest';
import { measure, segment } from '../src/node.js';

// Its note says which channels it was given.
vi.mock('../src/methods/index.js', async (original) => ({
  ...(await original()),
  methodOf: async () => ({
    channelsOf: ({ metadata }) => metadata.preprocessing.channels,
    openSegmenter: () => ({
      segment: async (channels) => ({
        labels: labelMapOn(channels[0], new Uint8Array(512)),
        volumes: [],
        findings: [{ severity: 'note', code: 'saw', message: channels.map(({ data }) => data[0]).join() }],
      }),
      dispose() {},
    }),
  }),
}));

const scanOf = (first, sideMm = 1) =>
  createVolume(
    Int16Array.from({ length: 512 }, (_, i) => first + i),
    { size: [8, 8, 8], affine: scalingAffine([sideMm, 1, 1]), space: 'RAS' },
  );

async function withFiles(channels, files) {
  const folder = scratchFolder();
  const at = (name) => join(folder, name);
  const metadata = {
    task: 'segmentation',
    labels: ['background'],
    architecture: {},
    preprocessing: { channels },
    card: {},
  };
  writeFileSync(at('model'), encodeModel({ metadata, weights: {} }));
  for (const [name, scan] of Object.entries(files)) await writeVolume(at(`in/${name}.nii.gz`), scan);
  async function run(...paths) {
    const { cases } = await segment(paths.map(at), { model: at('model'), out: at('out') });
    return Object.fromEntries(
      cases.map((one) => [one.case, one.error ?? (one.skipped || one.findings[0].message)]),
    );
  }
  return { at, run };
}

it('joins numbered files, and names the channel that is missing, surplus or elsewhere', async () => {
  const [one, two] = [scanOf(1), scanOf(2)];
  const { at, run } = await withFiles(['T1', 'PET'], {
    ...{ a_0000: one, a_0001: two, few_0001: two, plain: one },
    ...{ many_0000: one, many_0001: two, many_0002: two, off_0000: one, off_0001: scanOf(2, 2) },
  });
  expect(await run('in')).toEqual({
    a: '1,2',
    few: expect.stringMatching(/channel 0 \(T1\) is missing.*give few_0000/),
    plain: expect.stringContaining('channel 1 (PET) is missing'),
    many: expect.stringContaining('many_0002.nii.gz is a channel too many'),
    off: expect.stringContaining('off_0001.nii.gz: the two grids differ'),
  });
  const { channels } = JSON.parse(readFileSync(at('out/a/finished.json'), 'utf8'));
  expect(channels.map(({ voxels }) => voxels)).toEqual([one, two].map(scanHash));
  const stored = (await readResults(at('out'))).find(({ name }) => name === 'a');
  const scans = [at('in/a_0001.nii.gz'), two, scanOf(9)];
  expect(await Promise.all(scans.map((scan) => isResultOf(stored, scan)))).toEqual([true, true, false]);

  const given = ['in/a_0001.nii.gz', 'in/a_0000.nii.gz'];
  expect(await run(...given)).toEqual({ a: true });
  await writeVolume(at(given[0]), scanOf(3));
  expect(await run(...given)).toEqual({ a: '1,3' });
  writeFileSync(at('list.csv'), 'case,image\nlisted,in/a_0001.nii.gz\n');
  expect(await run('list.csv')).toEqual({ listed: '1,3' });
});

it("matches a manifest's channels by name, and never guesses their order", async () => {
  const files = { a: scanOf(1), b: scanOf(2), n_0000: scanOf(1), n_0001: scanOf(2) };
  const { at, run } = await withFiles(['T2 flair', 'PET'], files);
  const refusal = expect.stringContaining('the model takes T2 flair, PET');
  const table = [
    ['image_pet,image_t2_flair', 'a', 'b', '2,1'],
    ['image_0,image_1', 'b', 'a', '2,1'],
    ['image_pet,image_mr', 'a', 'b', refusal],
    ['image_suv,image_mr', 'a', 'b', refusal],
    ['image_mr,image_suv', 'n_0000', 'n_0001', '1,2'],
    ['image_pet,image_mr', 'n_0000', 'n_0001', refusal],
  ];
  for (const [i, [columns, first, second, expected]] of table.entries()) {
    writeFileSync(at('list.csv'), `case,${columns}\nc${i},in/${first}.nii.gz,in/${second}.nii.gz`);
    expect(await run('list.csv'), columns).toEqual({ [`c${i}`]: expected });
  }
});

it('tells of a channel that a manifest leaves out', async () => {
  const { at } = await withFiles([], { a_0000: scanOf(1), a_0001: scanOf(2), b_0000: scanOf(3) });
  async function codesOf(...names) {
    writeFileSync(
      at('list.csv'),
      ['case,image', ...names.map((name) => `${name},in/${name}.nii.gz`)].join('\n'),
    );
    return (await readDataset(at('list.csv'))).findings.map(({ code }) => code);
  }
  expect(await codesOf('b_0000', 'a_0000')).toEqual(['unlisted-channel']);
  expect(await codesOf('b_0000', 'a_0000', 'a_0001')).toEqual([]);
});

it('takes the volumes of a 4D file, all or none', async () => {
  const { at, run } = await withFiles(['T1', 'PET'], {});
  for (const count of [2, 3]) {
    const file = Buffer.from(await encodeVolume(scanOf(0), { format: 'nifti', compress: false }));
    file.writeInt16LE(4, 40);
    file.writeInt16LE(count, 48);
    const rest = [5, 6].slice(0, count - 1).map((first) => Buffer.from(scanOf(first).data.buffer));
    writeFileSync(at(`of${count}.nii`), Buffer.concat([file, ...rest]));
  }
  expect(await run('of2.nii', 'of3.nii')).toEqual({
    of2: '0,5',
    of3: expect.stringContaining('volume 2 is a channel too many'),
  });

  await writeVolume(at('mask.nii'), labelMapOn(scanOf(0), new Uint8Array(512).fill(1, 0, 1)));
  writeFileSync(at('list.csv'), 'case,image,label\nc,of2.nii,mask.nii');
  const codes = [];
  const { rows } = await measure(at('list.csv'), { onFinding: ({ code }) => codes.push(code) });
  expect([rows, codes]).toMatchObject([[{ voxels: 1, intensity_max: 0 }], ['channels']]);
});

it('tells numbered scans from a second channel, for a model that takes one', async () => {
  const scan = scanOf(1);
  const { run } = await withFiles(['CT'], {
    a_0000: scan,
    b_0000: scan,
    b_0001: scan,
    p_0001: scan,
    p_0002: scanOf(2),
  });
  expect(await run('in')).toEqual({
    a: '1',
    b: expect.stringContaining('too many'),
    p_0001: '1',
    p_0002: '2',
  });
});

it("stores each channel's name with its own file, whatever the model's order", async () => {
  const [pet, ct] = [scanOf(1), scanOf(2)];
  const { at, run } = await withFiles(['CT', 'PET'], { pet, ct });
  writeFileSync(at('list.csv'), 'case,image_pet,image_ct\nc,in/pet.nii.gz,in/ct.nii.gz');
  expect(await run('list.csv')).toEqual({ c: '2,1' });
  expect((await readResults(at('out')))[0].record.scan.voxels).toBe(scanHash(ct));
  const [entry] = (await readDataset(at('out'))).cases;
  const channels = await loadChannels(entry, { names: ['CT', 'PET'] });
  expect(channels.map(scanHash)).toEqual([ct, pet].map(scanHash));
});

it("shows no channel's DICOM path in an error", async () => {
  const { at, run } = await withFiles(['CT', 'PET'], { ct: scanOf(1) });
  saveDicom(at('QUIXOTE'), dicomSlices([0, 2, 4]));
  const errors = [];
  for (const [columns, files] of [
    ['image_ct,image_pet', 'in/ct.nii.gz,QUIXOTE'],
    ['image_ct,image_mr,image_pet', 'in/ct.nii.gz,in/ct.nii.gz,QUIXOTE'],
  ]) {
    writeFileSync(at('list.csv'), `case,${columns}\nc,${files}`);
    errors.push((await run('list.csv')).c);
  }
  expect(errors).toEqual([expect.stringContaining('grids differ'), expect.stringContaining('too many')]);
  expect(errors.join()).not.toContain('QUIXOTE');
});

it('takes a DICOM folder for a channel, but not a column of other text', async () => {
  const { at } = await withFiles([], { ct: scanOf(1) });
  saveDicom(at('pet'), dicomSlices([0, 2, 4]));
  async function read(first) {
    writeFileSync(at('list.csv'), `case,${first},image_pet,image_quality\nc,in/ct.nii.gz,pet,good`);
    const { cases, findings } = await readDataset(at('list.csv'));
    return [cases[0].channelNames, findings.map(({ code }) => code)];
  }
  expect(await read('image_ct')).toEqual([['CT', 'PET'], []]);
  expect(await read('image')).toEqual([undefined, ['unlisted-channel']]);
});
