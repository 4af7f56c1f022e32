import { readFileSync, writeFileSync } from 'node:fs';
import { createHeadPhantom } from '@tomokit/phantoms';
import { createRandom, volumeOn } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { readRows, smallData } from './small-data.js';

it('fails a scan whose vessels hardly stand out, with advice that leads on', async () => {
  const { at } = await smallData();
  const { scan } = createHeadPhantom(createRandom(1), { aneurysms: 0, fieldOfViewMm: [90, 90, 40] });
  const flat = Float32Array.from(scan.data, (value) => Math.min(value, 100 + 0.2 * value));
  await writeVolume(at('flat.nii.gz'), volumeOn(scan, flat));
  const options = ['--model', 'aneurysm-starter', '--out', at('flat-out'), '--threads', 1];
  const refused = await tomokit('detect', at('flat.nii.gz'), ...options);
  expect(refused.status).toBe(1);
  expect(refused.stderr).toMatch(/give a time-of-flight MR angiogram.*--allow not-angiogram/);
  const allowed = await tomokit('detect', at('flat.nii.gz'), ...options, '--allow', 'not-angiogram');
  expect(allowed.status).toBe(0);
  expect(allowed.stderr).toMatch(/warning.*give a time-of-flight MR angiogram/);
});

it('fails a scan whose header has no orientation, and allowing it redoes no other', async () => {
  const { at, body } = await smallData();
  await writeVolume(at('lost.nii'), body);
  const formCodes = [252, 256];
  writeFileSync(at('lost.nii'), readFileSync(at('lost.nii')).fill(0, ...formCodes));
  const words = [
    'segment',
    at('body.nii.gz'),
    at('lost.nii'),
    '--model',
    'organs-starter',
    '--out',
    at('out'),
  ];
  expect((await tomokit(...words, '--threads', 1, '--allow', 'small-field')).status).toBe(1);
  expect(readRows(at('out/cohort.csv'))).toMatchObject([
    { status: 'ok' },
    { status: 'failed', error: expect.stringContaining('--allow no-orientation') },
  ]);
  const { stdout } = await tomokit(
    ...words,
    '--threads',
    1,
    '--allow',
    'small-field,no-orientation',
    '--json',
  );
  expect(JSON.parse(stdout).cases).toMatchObject([{ skipped: true }, { status: 'ok', skipped: false }]);
});
