import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { createLabelMap, scalingAffine } from '@tomokit/volume';
import { writeFileAtomically, writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';

const line = (...values) =>
  createLabelMap(Uint8Array.from(values), {
    size: [6, 1, 1],
    affine: scalingAffine([2, 2, 2]),
    space: 'RAS',
  });

async function createCohort() {
  const folder = scratchFolder();
  const at = (...parts) => join(folder, ...parts);
  await writeVolume(at('scan.nii'), line(1, 1, 0, 0, 0, 0));
  await writeVolume(at('organs.nii'), line(1, 1, 2, 3, 3, 0));
  await writeFileAtomically(
    at('manifest.csv'),
    'case,image,annotation,label\na,scan.nii,scan.nii,organs.nii\nb,scan.nii,none,\n',
  );
  await writeFileAtomically(
    at('pred/a/detections.csv'),
    'x_mm,y_mm,z_mm,approx_size_mm,score\n1,1.4,0,3,0.9\n',
  );
  await writeFileAtomically(
    at('pred/b/detections.csv'),
    'x_mm,y_mm,z_mm,approx_size_mm,score\n8,0,0,3,0.6\n',
  );
  await writeVolume(at('pred/a/labels.nii.gz'), line(1, 0, 2, 3, 3, 0));
  const evaluate = (...words) =>
    tomokit('evaluate', '--truth', folder, '--pred', at('pred'), '--out', at('out'), ...words);
  return { at, evaluate };
}

it('scores detections by either rule, and writes the files', async () => {
  const { at, evaluate } = await createCohort();
  expect(await evaluate('aneurysm')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/pooled +1\.000 +1 of 1/),
  });
  expect(readdirSync(at('out')).sort()).toEqual(['cases.csv', 'lesions.csv', 'report.html', 'summary.json']);
  const { stdout } = await evaluate('aneurysm', '--rule', 'component', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ rule: 'component', found: 0, falsePositivesPerCase: 1 });
  expect(stdout).toBe(readFileSync(at('out/summary.json'), 'utf8'));
});

it('scores organs under their default names, or those given', async () => {
  const { evaluate } = await createCohort();
  const { status, stdout, stderr } = await evaluate('organs');
  expect(status).toBe(0);
  expect(stdout).toMatch(/liver +1 +0\.667.*kidneys +1 +1\.000.*spleen +1 +1\.000.*pancreas +0 /s);
  expect(stderr).toMatch(/b: it has no label/);
  expect((await evaluate('organs', '--labels', '1=lung, 2=lung, 3=heart')).stdout).toMatch(/lung +1 +0\.800/);
});

it('writes the scores but fails when a prediction is missing', async () => {
  const { at, evaluate } = await createCohort();
  rmSync(at('pred/a'), { recursive: true });
  expect(await evaluate('aneurysm')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no prediction for 1 case'),
  });
  expect(readFileSync(at('out/cases.csv'), 'utf8')).toContain('a,missing,1,0,0,,');
});

it('writes nothing for an unknown label, wrong usage, or over its manifest', async () => {
  const { at, evaluate } = await createCohort();
  expect(await evaluate('organs', '--labels', '1=liver')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('labels 2, 3 have no name'),
  });
  for (const words of [
    ['organs', '--rule', 'official'],
    ['aneurysm', '--rule', 'iou'],
    ['organs', '--labels', '1=a,1=b'],
    ['organs', '--tolerance', '-1'],
  ])
    expect((await evaluate(...words)).status).toBe(2);
  expect(existsSync(at('out'))).toBe(false);
  await writeFileAtomically(at('cases.csv'), readFileSync(at('manifest.csv')));
  expect((await evaluate('aneurysm', '--truth', at('cases.csv'), '--out', at())).stderr).toContain(
    'would be overwritten',
  );
});
