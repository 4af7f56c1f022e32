import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { dicomSlices, saveDicom, scratchFolder } from '@tomokit/testing';
import { createVolume, scalingAffine } from '@tomokit/volume';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';

it('convert takes DICOM through every format, and info agrees on each', async () => {
  const folder = scratchFolder();
  let scan = saveDicom(join(folder, 'dicom'), dicomSlices([0, 2, 6, 8]));
  expect((await tomokit('info', scan)).stdout).toMatch(/DICOM, CT.*slices seem to be missing/s);
  const { data } = await readVolume(scan);
  for (const name of ['a.nrrd', 'a.mhd', 'a.nhdr', 'a.mha', 'a.nii.gz']) {
    expect((await tomokit('convert', scan, (scan = join(folder, name)))).status).toBe(0);
    const { stdout } = await tomokit('info', scan, '--json');
    expect(JSON.parse(stdout)).toMatchObject({ size: [3, 2, 5], axisCodes: 'LPS', findings: [] });
  }
  expect((await readVolume(scan)).data).toEqual(data);
  expect((await tomokit('convert', scan, scan)).stderr).toContain('would be overwritten');
  expect((await tomokit('convert', scan, join(folder, 'a.png'))).status).toBe(2);
});

it('convert replaces NaN only on request', async () => {
  const [scan, out] = ['a.nrrd', 'b.nii'].map((name) => join(scratchFolder(), name));
  const grid = { size: [1, 1, 2], affine: scalingAffine([1, 1, 1]), space: 'RAS' };
  await writeVolume(scan, createVolume(Float32Array.of(NaN, 7), grid));
  expect(await tomokit('convert', scan, out)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--fill-nan'),
  });
  await tomokit('convert', scan, out, '--fill-nan', -1024);
  expect([...(await readVolume(out)).data]).toEqual([-1024, 7]);

  // The command can be repeated, but replaces other content only on request.
  expect((await tomokit('convert', scan, out, '--fill-nan', -1024)).status).toBe(0);
  expect((await tomokit('convert', scan, out, '--fill-nan', 0)).stderr).toContain('--overwrite');
  expect((await readVolume(out)).data[0]).toBe(-1024);
  await tomokit('convert', scan, out, '--fill-nan', 0, '--overwrite');
  expect((await readVolume(out)).data[0]).toBe(0);
});

it('convert --prefer settles a qform and an sform that differ', async () => {
  const [scan, out] = ['a.nii', 'b.nii'].map((name) => join(scratchFolder(), name));
  copyFileSync(
    join(import.meta.dirname, '../../../packages/volume-io/test/fixtures/qform-code-higher.nii'),
    scan,
  );
  expect((await tomokit('info', scan)).stdout).toMatch(/mm apart; the sform is used/);
  await tomokit('convert', scan, out, '--prefer', 'qform');
  expect(JSON.parse((await tomokit('info', out, '--json')).stdout)).toMatchObject({
    axisCodes: 'LAS',
    findings: [],
  });
});

it('index writes the clear studies, lists the others and fails', async () => {
  const folder = scratchFolder();
  const phase = (number, description) => dicomSlices([0, 2, 4], { study: '2.25.7', number, description });
  const pacs = saveDicom(join(folder, 'pacs'), [
    ...dicomSlices([0, 2, 4]),
    ...phase(2, 'arterial'),
    ...phase(3, 'venous'),
  ]);
  const { status, stdout, stderr } = await tomokit('index', pacs, '--out', join(folder, 'cohort.csv'));
  expect([
    status,
    readdirSync(join(folder, 'cohort-series')).filter((name) => name.endsWith('.series')).length,
  ]).toEqual([1, 1]);
  expect(stderr).toMatch(/arterial.*venous.*1 of 2 studies gave no case/s);
  expect(stdout + stderr).not.toMatch(/quixote|mrn/i);
});
