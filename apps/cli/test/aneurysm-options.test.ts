import { readFileSync } from 'node:fs';
import { readVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { readRows, smallData } from './small-data.js';

it("detect searches the user's own mask, and reports its volume", async () => {
  const { at } = await smallData();
  await tomokit('model', 'init', 'aneurysm', '--preset', 'tiny', '--out', at('model'));
  const detect = (...words) =>
    tomokit('detect', at('head.nii.gz'), '--model', at('model'), '--out', at('out'), ...words);
  expect((await detect()).status).toBe(0);
  expect(readRows(at('out/cohort.csv'))).toMatchObject([{ kept_ml: '13' }]);

  expect((await detect('--mask', at('ball.nii.gz'))).status).toBe(0);
  const [searched, mask] = [
    await readVolume(at('out/head/searched.nii.gz')),
    await readVolume(at('ball.nii.gz')),
  ];
  expect(searched.data).toEqual(mask.data);
  expect(await detect('--mask', at('organ.nii.gz'))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('grids differ'),
  });
  expect((await detect('--mask', at('ball.nii.gz'), '--no-skullstrip')).status).toBe(2);
});

it('train shows its first patches with their parameters', async () => {
  const { at } = await smallData();
  await tomokit(
    'train',
    'aneurysm',
    at('aneurysm.csv'),
    '--preset',
    'tiny',
    '--steps',
    5,
    '--out',
    at('run'),
  );
  const page = readFileSync(at('run/patches.html'), 'utf8');
  expect(page.match(/<img/g)).toHaveLength(32);
  expect(page.match(/displacementsMm/g)).toHaveLength(32);
  expect(page).toContain('read: aneurysm');
});
