import { cpSync, existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { aneurysmPresets } from '@tomokit/aneurysm-detection';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { readRows, smallData } from './small-data.js';

async function withModel(task = 'aneurysm', command = 'detect') {
  const { at } = await smallData();
  await tomokit('model', 'init', task, '--preset', 'tiny', '--out', at('model.safetensors'));
  const predict = (inputs, ...more) =>
    tomokit(
      command,
      ...inputs.map((input) => at(input)),
      '--model',
      at('model.safetensors'),
      '--out',
      at('out'),
      '--threads',
      1,
      ...more,
    );
  const statuses = () => readRows(at('out/cohort.csv')).map((row) => `${row.case} ${row.status}`);
  return { at, predict, statuses };
}
const refusal = (text) => ({ status: 2, stderr: expect.stringContaining(text) });

it("goes on past a data set's missing and damaged scans", async () => {
  const { at, predict, statuses } = await withModel();
  writeFileSync(at('cut.nii.gz'), readFileSync(at('head.nii.gz')).subarray(0, 2000));
  writeFileSync(at('manifest.csv'), 'case,image\ngone,gone.nii\ncut,cut.nii.gz\nfine,head.nii.gz\n');
  expect(await predict(['.'])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/error: 2 of 3 scans failed: gone, cut\n$/),
  });
  expect(statuses()).toEqual(['gone failed', 'cut failed', 'fine ok']);
  const [gone, , fine] = readRows(at('out/cohort.csv'));
  expect(gone).toMatchObject({ error: expect.stringContaining('no such file'), detections: '' });
  expect(fine).toMatchObject({
    warnings: expect.stringContaining('untrained'),
    threshold: String(aneurysmPresets.tiny.threshold),
  });
});

it("removes a failed case's earlier results, and nothing else", async () => {
  const { at, predict, statuses } = await withModel();
  cpSync(at('head.nii.gz'), at('other.nii.gz'));
  await predict(['head.nii.gz', 'other.nii.gz']);
  writeFileSync(at('out/head/notes.txt'), 'mine');
  writeFileSync(at('head.nii.gz'), 'broken');
  expect((await predict(['head.nii.gz'])).status).toBe(1);
  expect(statuses()).toEqual(['head failed', 'other ok']);
  const left = ['head/detections.csv', 'head/notes.txt', 'other/detections.csv'].map((file) =>
    existsSync(at('out', file)),
  );
  expect(left).toEqual([false, true, true]);
});

it('keeps two scans of one name apart, in one run or two', async () => {
  const { at, predict, statuses } = await withModel();
  cpSync(at('head.nii.gz'), at('b/HEAD.nii.gz'));
  cpSync(at('head.nii.gz'), at('c/head.nii.gz'));
  cpSync(at('head.nii.gz'), at('c/head.nii'));
  expect(await predict(['c/head.nii.gz', 'c/head.nii'])).toMatchObject(refusal('would both be case'));
  expect(existsSync(at('out'))).toBe(false);
  expect((await predict(['head.nii.gz', 'b/HEAD.nii.gz'])).status).toBe(0);
  expect(await predict(['c/head.nii.gz'])).toMatchObject(refusal('a result for another scan'));
  expect(statuses()).toEqual(['head ok', 'b-HEAD ok']);
  expect(existsSync(at('out/b-HEAD/detections.csv'))).toBe(true);
});

it('writes over no input, and no file of the user', async () => {
  const { at, predict } = await withModel('organs', 'segment');
  cpSync(at('organ.nii.gz'), at('out/body/labels.nii.gz'));
  writeFileSync(at('list.csv'), 'case,image,label\nbody,body.nii.gz,out/body/labels.nii.gz\n');
  expect(await predict(['list.csv'])).toMatchObject(refusal('this is an input'));
  expect(await predict(['body.nii.gz'])).toMatchObject(refusal('not a result listed'));
  writeFileSync(at('out/cohort.csv'), 'case,age\nbody,61\n');
  expect(await predict(['head.nii.gz'])).toMatchObject(refusal('not a table of results'));
});

it('refuses a model of the other task', async () => {
  const { at, predict } = await withModel('organs', 'detect');
  expect(await predict(['head.nii.gz'])).toMatchObject(refusal('run it with `tomokit segment`'));
  expect(existsSync(at('out'))).toBe(false);
});

it('passes --threshold and --spacing on', async () => {
  const detecting = await withModel();
  await detecting.predict(['head.nii.gz'], '--threshold', 1e-6, '--no-skullstrip', '--all-tiles');
  expect(readRows(detecting.at('out/head/detections.csv'), 'score')).toHaveLength(1);
  const segmenting = await withModel('organs', 'segment');
  await segmenting.predict(['body.nii.gz'], '--spacing', 4, '--dense');
  expect((await readVolume(segmenting.at('out/body/labels.nii.gz'))).size).toEqual([14, 12, 10]);
});

it('skips a finished case until the scan, the model or a setting changes', async () => {
  const { at, predict } = await withModel();
  const isSkipped = async (...more) =>
    JSON.parse((await predict(['head.nii.gz'], '--json', ...more)).stdout).cases[0].skipped;
  expect([await isSkipped(), await isSkipped()]).toEqual([false, true]);
  rmSync(at('out/head/result.txt'));
  expect([await isSkipped(), await isSkipped('--all-tiles'), await isSkipped()]).toEqual([
    false,
    false,
    false,
  ]);
  cpSync(at('ball.nii.gz'), at('head.nii.gz'));
  expect([await isSkipped(), await isSkipped()]).toEqual([false, true]);
  rmSync(at('model.safetensors'));
  await tomokit(
    'model',
    'init',
    'aneurysm',
    '--preset',
    'tiny',
    '--seed',
    1,
    '--out',
    at('model.safetensors'),
  );
  expect(await isSkipped()).toBe(false);
});

it('applies another threshold to the saved probabilities, with the result of a new run', async () => {
  const { at, predict } = await withModel();
  const results = () => readdirSync(at('out/head')).map((file) => readFileSync(at('out/head', file)));
  await predict(['head.nii.gz'], '--threshold', 1e-6);
  const fresh = results();
  await predict(['head.nii.gz'], '--threshold', 1);
  expect(readRows(at('out/head/detections.csv'), 'score')).toEqual([]);
  await predict(['head.nii.gz'], '--threshold', 1e-6);
  expect(results()).toEqual(fresh);

  // Only a run that leaves out the network can find this.
  const probability = await readVolume(at('out/head/probability.nii.gz'));
  probability.data.fill(0.75);
  await writeVolume(at('out/head/probability.nii.gz'), probability);
  await predict(['head.nii.gz'], '--threshold', 0.5);
  expect(readRows(at('out/head/detections.csv'), 'score')).toMatchObject([{ score: '0.75' }]);
});

it.each([
  ['aneurysm', 'detect'],
  ['organs', 'segment'],
])('an %s model refuses a blank scan by name', async (task, command) => {
  const { at, predict } = await withModel(task, command);
  const scan = await readVolume(at('head.nii.gz'));
  scan.data.fill(0);
  await writeVolume(at('zero.nii'), scan);
  expect(await predict(['zero.nii'])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/error: .*zero\.nii: .*(blank|every voxel)/),
  });
});

it("evaluate and check keep the user's files that are named like their results", async () => {
  const { at, predict } = await withModel();
  await predict(['aneurysm.csv']);
  for (const file of ['cases.csv', 'problems.csv']) writeFileSync(at(file), 'mine');
  const evaluate = (out) =>
    tomokit('evaluate', 'aneurysm', '--truth', at('aneurysm.csv'), '--pred', at('out'), '--out', at(out));
  expect(await evaluate('.')).toMatchObject(refusal('not an earlier result'));
  expect(await tomokit('check', at('aneurysm.csv'), '--out', at())).toMatchObject(
    refusal('not an earlier result'),
  );
  expect([(await evaluate('scores')).status, (await evaluate('scores')).status]).toEqual([0, 0]);
});

it('goes on from a cohort.csv that a spreadsheet saved, and names a row that was added to it', async () => {
  const { at, predict } = await withModel();
  await predict(['ball.nii.gz']);
  const table = at('out/cohort.csv');
  writeFileSync(table, `\uFEFF${readFileSync(table, 'utf8').replaceAll(',', ';').replaceAll('\n', '\r\n')}`);
  expect((await predict(['head.nii.gz'])).status).toBe(0);
  expect(readRows(table)).toMatchObject([
    { case: 'ball', status: 'ok' },
    { case: 'head', status: 'ok' },
  ]);
  writeFileSync(table, 'Total,,,\n', { flag: 'a' });
  expect(await predict(['head.nii.gz'])).toMatchObject(refusal("line 4 is not a case's result"));
});
