import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { createVolume, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { readRows } from './small-data.js';

const line = (values) =>
  createVolume((values.map ? Float32Array : Uint8Array).from(values), {
    size: [8, 1, 1],
    affine: scalingAffine([2, 2, 2]),
    space: 'RAS',
  });

/** What nnU-Net leaves beside its masks. */
const nnUnet = (labels) => ({
  'nnunet/dataset.json': JSON.stringify({ channel_names: { 0: 'CT' }, labels, file_ending: '.nii.gz' }),
  'nnunet/plans.json': '{}',
  'nnunet/predict_from_raw_data_args.json': '{}',
  'nnunet/summary.json': '{"foreground_mean": {}}',
  'nnunet/a.npz': 'PK',
  'nnunet/a.pkl': '',
});

async function folderOf(files) {
  const folder = scratchFolder();
  const at = (name = '') => join(folder, name);
  const scans = Object.fromEntries([...'abc'].map((name) => [`${name}_0000.nii`, line('12345678')]));
  for (const [name, content] of Object.entries({ ...scans, ...files }))
    await (typeof content === 'string' ? writeFileAtomically : writeVolume)(at(name), content);
  const run = (text) => tomokit(...text.split(' ').map((word) => (word[0] === '/' ? at(word) : word)));
  return { at, run };
}

const aneurysms = {
  'truth.nii': line('11100000'),
  'truth.csv':
    'case,image,annotation,patient\nA1,a_0000.nii,truth.nii,Quixote\nA2,b_0000.nii,truth.nii,Quixote\nH,c_0000.nii,none,Zorro\n',
  ...nnUnet({ background: 0, vessel: 1, aneurysm: 2 }),
  'nnunet/a.nii.gz': line('22201111'),
  'nnunet/b.nii.gz': line('11100002'),
  'nnunet/c.nii.gz': line('11110000'),
  'adam/A1/result.txt': '1, 0, 0\r\n',
  'adam/A2/result.nii.gz': line([0.6, 0.9, 0.6, 0, 0, 0, 0.4, 0]),
  'adam/H/output/result.txt': '6, 0, 0\n4, 0, 0\n',
};

it("compares nnU-Net's aneurysm masks with ADAM's result files, scored here or before", async () => {
  const { at, run } = await folderOf(aneurysms);
  const direct = await run('compare /nnunet /adam --truth /truth.csv --out /versus --json');
  expect(direct.stdout).toBe(readFileSync(at('versus/comparison.json'), 'utf8'));
  expect(readRows(at('versus/pairs.csv'), 'cases').map(({ cases, a, b }) => [cases, +a, +b])).toEqual([
    ['A1 + A2', 0.5, 1],
    ['A1 + A2', 0.5, 0],
    ['H', 0, 2],
    ['H', 1, 0],
  ]);
  expect(readRows(at('versus/comparison.csv'), 'metric')[1]).toMatchObject({
    n: '2',
    difference: '0.75',
    difference_low: '-0.5',
  });
  for (const name of ['nnunet', 'adam'])
    await run(`evaluate aneurysm --truth /truth.csv --pred /${name} --out /scores/${name}`);
  expect(await run('compare /scores/nnunet /scores/adam --json')).toMatchObject({
    status: 0,
    stdout: direct.stdout,
  });

  const written = ['scores', 'versus']
    .flatMap((folder) => readdirSync(at(folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
  expect(written.join()).toContain('have no scores');
  expect(written.join()).not.toMatch(/quixote|zorro/i);
});

it('matches organs by name across tools', async () => {
  const { run } = await folderOf({
    'truth.nii': line('11112200'),
    'truth.csv': 'case,image,label,label_names\na,a_0000.nii,truth.nii,"1=liver,2=spleen"\n',
    ...nnUnet({ background: 0, spleen: 1, liver: 2 }),
    'nnunet/a.nii.gz': line('22221100'),
    'ours/a/labels.nii.gz': line('11112000'),
  });
  expect((await run('compare /nnunet /ours --truth /truth.csv')).stdout).toMatch(
    /Dice +spleen +1 +1\.000 +0\.667 +-0\.333/,
  );
});

it('accounts for a case that one side lacks', async () => {
  const { at, run } = await folderOf({
    ...aneurysms,
    'few.csv': aneurysms['truth.csv'].replace(/H,.*\n/, ''),
  });
  await run('evaluate aneurysm --truth /few.csv --pred /adam --out /few');
  const mixed = 'compare /nnunet /few --truth /truth.csv --out /versus';
  expect(await run(mixed)).toMatchObject({ status: 1, stderr: expect.stringContaining('only A has H') });
  expect(existsSync(at('versus'))).toBe(false);
  expect(await run(`${mixed} --common`)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('only A has them: H'),
  });
  rmSync(at('adam/A1'), { recursive: true });
  expect(await run('compare /nnunet /adam --truth /truth.csv')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('counted as missed: 1'),
  });
});

it("refuses wrong usage, and leaves others' files alone", async () => {
  const { run } = await folderOf(aneurysms);
  await run('evaluate aneurysm --truth /truth.csv --pred /adam --out /scores');
  for (const [text, message] of [
    ['compare /nnunet /adam', 'give --truth'],
    ['compare /scores /scores --rule component', 'already scored'],
    ['compare /scores /scores --out /scores', 'not an earlier result'],
    ['evaluate aneurysm --truth /truth.csv --pred /nnunet --out /nnunet', 'not an earlier result'],
  ])
    expect(await run(text)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

it("does not give one side's --pred-labels to the other", async () => {
  const { run } = await folderOf(aneurysms);
  const refused = await run('compare /nnunet /adam --truth /truth.csv --pred-labels 1=aneurysm');
  expect(refused.status).toBe(2);
  expect(refused.stderr).toContain('both sides');
});

it('scores masks anew if an earlier evaluation lies beside them', async () => {
  const { at, run } = await folderOf(aneurysms);
  rmSync(at('nnunet/summary.json'));
  await run('evaluate aneurysm --truth /truth.csv --pred /nnunet --out /nnunet --pictures 0');
  await writeVolume(at('nnunet/b.nii.gz'), line('22200000'));
  const { stdout } = await run('compare /nnunet /adam --truth /truth.csv --json');
  expect(JSON.parse(stdout).rows[0].a).toBe(1);
});

it('says so if a side is the reference itself', async () => {
  const { run } = await folderOf({
    'truth.csv': 'case,image,annotation\na,a_0000.nii,masks/a.nii\n',
    'masks/a.nii': line('11100000'),
    'adam/a/result.txt': '1, 0, 0\n',
  });
  const { stdout } = await run('compare /adam /masks --truth /truth.csv');
  expect(stdout.match(/^.: The predictions are the reference/gm)).toEqual([expect.stringMatching(/^B/)]);
});
