import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { createLabelMap, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';

const line = (...values) =>
  createLabelMap(Uint8Array.from(values), {
    size: [6, 1, 1],
    affine: scalingAffine([2, 2, 2]),
    space: 'RAS',
  });

const names = ['--labels', '1=liver,2=kidneys,3=spleen,4=pancreas'];

async function createCohort() {
  const folder = scratchFolder();
  const at = (...parts) => join(folder, ...parts);
  await writeVolume(at('scan.nii'), line(1, 1, 0, 0, 0, 0));
  await writeVolume(at('organs.nii'), line(1, 1, 2, 3, 3, 0));
  await writeFileAtomically(
    at('manifest.csv'),
    'case,image,annotation,label,Scanner Make,patient\na,scan.nii,scan.nii,organs.nii,GE,p\nb,scan.nii,none,,=1,q\n',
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
  expect(readdirSync(at('out')).sort()).toEqual([
    '.tomokit-files',
    'cases.csv',
    'figures',
    'lesions.csv',
    'report.html',
    'scores.json',
    'summary.json',
    'tables',
  ]);
  const { stdout } = await evaluate('aneurysm', '--rule', 'component', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ rule: 'component', found: 0, falsePositivesPerCase: 1 });
  expect(stdout).toBe(readFileSync(at('out/summary.json'), 'utf8'));
});

it('scores organs under the names given, and guesses none', async () => {
  const { evaluate } = await createCohort();
  expect(await evaluate('organs')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('add --labels 1=NAME,2=NAME,3=NAME'),
  });
  const { status, stdout, stderr } = await evaluate('organs', ...names);
  expect(stderr).toContain('no case holds pancreas');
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

it('splits by a column, and removes only its own stale tables', async () => {
  const { at, evaluate } = await createCohort();
  expect(
    JSON.parse((await evaluate('aneurysm', '--by', 'scanner make', '--json')).stdout).groups,
  ).toMatchObject([
    { column: 'scanner_make', value: '=1', falsePositives: 1 },
    { value: 'GE', found: 1, falsePositives: 0 },
  ]);
  const table = at('out/tables/summary-by-scanner-make.csv');
  expect(readFileSync(table, 'utf8')).toContain("\n'=1,False positives per case,1,");
  await writeFileAtomically(at('out/tables/mine.csv'), 'mine');
  await evaluate('aneurysm');
  expect([existsSync(table), existsSync(at('out/tables/mine.csv'))]).toEqual([false, true]);
  await writeFileAtomically(table, 'mine');
  expect((await evaluate('aneurysm', '--by', 'scanner_make')).stderr).toContain('this was changed');
  expect(await evaluate('aneurysm', '--by', 'patient')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('choose from scanner_make'),
  });
});

it('scores cases that the model was trained on only if told to, and says so', async () => {
  const { at, evaluate } = await createCohort();
  await writeFileAtomically(at('pred/cohort.csv'), 'Case;Trained on\r\na;Yes\r\nb;no\r\n');
  expect(await evaluate('aneurysm')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('trained on a,'),
  });
  expect(existsSync(at('out'))).toBe(false);
  const { stdout } = await evaluate('aneurysm', '--allow-trained');
  for (const text of [stdout, readFileSync(at('out/report.html'), 'utf8')])
    expect(text).toContain('trained on 1 of these');
});

it("does not score an earlier run's result for a case that the last run did not finish", async () => {
  const { at, evaluate } = await createCohort();
  expect((await evaluate('aneurysm')).status).toBe(0);
  await writeFileAtomically(at('pred/cohort.csv'), 'case,status,trained_on\na,failed,\nb,ok,no\n');
  expect((await evaluate('aneurysm')).stderr).toContain('a: its latest run failed');
  rmSync(at('pred/a'), { recursive: true });
  await evaluate('aneurysm');
  expect(readFileSync(at('out/cases.csv'), 'utf8')).toMatch(/^a,.*?\bmissing\b/m);
});

it('embeds pictures of the errors up to a limit, and training curves', async () => {
  const { at, evaluate } = await createCohort();
  const pictures = async (...words) => {
    await evaluate(...words);
    return readFileSync(at('out/report.html'), 'utf8').match(/(?<=<img alt=")[^"]*/g);
  };
  expect(await pictures('aneurysm', '--threshold', 0.95)).toEqual([expect.stringContaining('1. a: missed')]);
  expect(await pictures('aneurysm')).toEqual(['1. b: false positive, score 0.600, at (8.0, 0.0, 0.0) mm']);
  expect(await pictures('organs', ...names)).toEqual(['a: mean Dice 0.889']);
  await writeFileAtomically(at('run/metrics.jsonl'), '{"step":1,"loss":2}\n');
  expect(await pictures('organs', ...names, '--pictures', 0, '--training', at('run'))).toBeNull();
  expect(readFileSync(at('out/figures/training-loss.svg'), 'utf8')).toContain('>run<');
});
