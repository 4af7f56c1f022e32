import { cpSync, existsSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { aneurysmPresets } from '@tomokit/aneurysm-detection';
import { writeResults } from '@tomokit/datasets/node';
import { loadModel } from '@tomokit/models/node';
import { lockFolder } from '@tomokit/volume/node/internal';
import { readVolume, readVolumeInfo, writeVolume } from '@tomokit/volume-io/node';
import { expect, it, vi } from 'vitest';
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

const contentsOf = (folder) => readdirSync(folder).map((file) => [file, readFileSync(`${folder}/${file}`)]);

it('a failure keeps the earlier results, shows none of their figures, and lets none be scored', async () => {
  const { at, predict, statuses } = await withModel();
  await predict(['aneurysm.csv']);
  const [before, [row]] = [contentsOf(at('out/read')), readRows(at('out/cohort.csv'))];
  renameSync(at('head.nii.gz'), at('unmounted'));
  expect((await predict(['aneurysm.csv'], '--all-tiles')).status).toBe(1);
  expect(readRows(at('out/cohort.csv'))[0]).toMatchObject({
    status: 'failed',
    detections: '',
    threshold: '',
  });
  expect(contentsOf(at('out/read'))).toEqual(before);
  renameSync(at('unmounted'), at('head.nii.gz'));
  const scoring = ['--truth', at('aneurysm.csv'), '--pred', at('out'), '--out', at('scores')];
  expect((await tomokit('evaluate', 'aneurysm', ...scoring)).stderr).toContain('its latest run failed');
  expect((await predict(['aneurysm.csv'])).stdout).toContain('skipped');
  expect([statuses(), readRows(at('out/cohort.csv'))[0]]).toEqual([['read ok', 'unread ok'], row]);

  const scan = await readVolume(at('head.nii.gz'));
  scan.data.reverse();
  await writeVolume(at('head.nii.gz'), scan);
  expect((await tomokit('evaluate', 'aneurysm', ...scoring)).stderr).toContain('from another scan');
});

it('keeps corrected labels, whether the case is skipped or would be computed again', async () => {
  const { at, predict, statuses } = await withModel('organs', 'segment');
  await predict(['body.nii.gz']);
  expect((await readVolumeInfo(at('out/body/labels.nii.gz'))).segments[0]).toMatchObject({ name: 'liver' });
  cpSync(at('organ.nii.gz'), at('out/body/labels.nii.gz'));
  const before = contentsOf(at('out/body'));
  expect(await predict(['body.nii.gz'])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('is kept'),
  });
  expect((await predict(['body.nii.gz'], '--dense')).stderr).toContain('labels.nii.gz: this was changed');
  expect([contentsOf(at('out/body')), statuses()]).toEqual([before, ['body failed']]);
  renameSync(at('out/body/labels.nii.gz'), at('out/body/corrected.nii.gz'));
  expect((await predict(['body.nii.gz'], '--dense')).status).toBe(0);
});

it('refuses a folder that another run holds', async () => {
  const { at, predict } = await withModel();
  const lock = await lockFolder(at('out'));
  expect(await predict(['head.nii.gz'])).toMatchObject(refusal('is working here'));
  await lock.release();
  expect([(await predict(['head.nii.gz'])).status, existsSync(at('out/.lock'))]).toEqual([0, false]);
});

it('shares a folder with writeResults, in either order', async () => {
  const { at, predict, statuses } = await withModel();
  const [scan, model] = [await readVolume(at('head.nii.gz')), await loadModel(at('model.safetensors'))];
  const write = (name) => writeResults(at('out'), { name, scan, model, files: { 'result.txt': '1, 2, 3' } });
  await write('head');
  expect((await predict(['head.nii.gz'])).status).toBe(0);
  await write('mine');
  await write('head');
  expect(statuses()).toEqual(['head ok', 'mine ok']);
});

it('keeps two scans of one name apart, in one run or two', async () => {
  const { at, predict, statuses } = await withModel();
  cpSync(at('head.nii.gz'), at('b/HEAD.nii.gz'));
  cpSync(at('head.nii.gz'), at('c/head.nii.gz'));
  cpSync(at('head.nii.gz'), at('c/head.nii'));
  expect(await predict(['c/head.nii.gz', 'c/head.nii'])).toMatchObject(refusal('would both be case'));
  expect(existsSync(at('out'))).toBe(false);
  expect((await predict(['head.nii.gz', 'b/HEAD.nii.gz'])).status).toBe(0);
  expect((await predict(['c/head.nii.gz'])).stdout).toContain('skipped');
  cpSync(at('ball.nii.gz'), at('head.nii.gz'));
  expect(await predict(['head.nii.gz'])).toMatchObject(refusal('a result for another scan'));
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

  // The command calls this only on saved probabilities.
  const detect = vi.spyOn(await import('@tomokit/aneurysm-detection'), 'findDetections');
  await predict(['head.nii.gz'], '--threshold', 0.5);
  expect(detect).toHaveBeenCalledOnce();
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
  const writers = {
    'scores/cases.csv': () => evaluate('scores'),
    'checked/problems.csv': () => tomokit('check', at('aneurysm.csv'), '--out', at('checked')),
    'made/manifest.csv': () => tomokit('phantom', 'organs', '--cases', 1, '--out', at('made')),
  };
  for (const [file, write] of Object.entries(writers)) {
    expect([(await write()).status, (await write()).status]).not.toContain(2);
    writeFileSync(at(file), 'my note', { flag: 'a' });
    expect(await write()).toMatchObject(refusal('this was changed'));
    expect(readFileSync(at(file), 'utf8')).toContain('my note');
  }
});

it("goes on from a cohort.csv that a spreadsheet saved, with the user's columns, rows and corrections", async () => {
  const { at, predict } = await withModel();
  await predict(['head.nii.gz']);
  const table = at('out/cohort.csv');
  const [row] = readRows(table);
  const mine = [
    { ...row, kept_ml: '1,5', 'Read by': 'Zoë' },
    { case: 'Total', kept_ml: '1,5' },
  ];
  const lines = [
    Object.keys(mine[0]),
    ...mine.map((one) => Object.keys(mine[0]).map((key) => one[key] ?? '')),
  ];
  const saved = `\uFEFF${lines.map((cells) => `${cells.map((cell) => `"${cell}"`).join(';')}\r\n`).join('')}`;
  writeFileSync(table, saved);
  expect((await predict(['head.nii.gz'])).status).toBe(0);
  expect(readFileSync(table, 'utf8')).toBe(saved);
  cpSync(at('head.nii.gz'), at('other.nii.gz'));
  expect((await predict(['head.nii.gz', 'other.nii.gz'], '--all-tiles')).status).toBe(0);
  expect(readRows(table)).toMatchObject([
    { case: 'head', status: 'ok', kept_ml: row.kept_ml, read_by: 'Zoë' },
    { case: 'Total', kept_ml: '1,5' },
    { case: 'other', status: 'ok', read_by: '' },
  ]);
});
