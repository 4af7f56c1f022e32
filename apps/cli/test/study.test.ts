import { copyFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { writeJobRecord } from '@tomokit/experiments/node/internal';
import { decodeModel } from '@tomokit/model-file';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';
import { readRows } from './small-data.js';

const oneThread = ['--backend=simd', '--threads=1'];
const refusal = (text) => ({ status: 2, stderr: expect.stringContaining(text) });
const succeeded = (result) => (expect(result.status, result.stderr).toBe(0), result);

it('cross-validates, ends with an ensemble within the budget, and resumes', async () => {
  const { at, json } = await smallCohort();
  const crossval = (...more) =>
    tomokit(
      'crossval',
      'aneurysm',
      at('manifest.csv'),
      '--out',
      at('cv'),
      '--preset=tiny',
      '--steps=30',
      '--by=Site',
      ...oneThread,
      ...more,
    );
  succeeded(await crossval('--jobs=2'));
  const { cases } = json('cv/split.json');
  expect([cases.p0 === cases.p1, cases.p2 === cases.p3, cases.p0 === cases.p2]).toEqual([true, true, false]);
  expect(readRows(at('cv/predictions/cohort.csv')).map((row) => row.trained_on)).toEqual(Array(4).fill('no'));
  expect(readFileSync(at('cv/report.html'), 'utf8')).toContain('on these same results');
  for (const file of ['report.html', 'summary.json', 'scores.json', 'cases.csv', 'study.json'])
    expect(readFileSync(at('cv', file), 'utf8'), file).not.toMatch(/ashworth/i);

  const { metadata } = decodeModel(readFileSync(at('cv/model.safetensors')));
  const { chosenOnTheseResults: chosen } = json('cv/summary.json').crossValidation;
  expect(metadata).toMatchObject({
    members: 2,
    threshold: chosen.threshold,
    card: { trainingScans: { length: 4 } },
  });
  expect(chosen.falsePositivesPerCase).toBeLessThanOrEqual(0.5);
  expect(chosen.found).toBeGreaterThan(0);

  // The same figures the long way: each fold's own model, at that threshold.
  const detect = (scan, model, out, ...more) =>
    tomokit(
      'detect',
      at(scan),
      '--model',
      at('cv', model, 'model.safetensors'),
      '--out',
      at(out),
      ...oneThread,
      ...more,
    );
  for (const [name, fold] of Object.entries(cases))
    succeeded(await detect(`${name}.nii.gz`, `fold${fold}`, 'again', '--threshold', chosen.threshold));
  const evaluate = (pred) =>
    tomokit(
      'evaluate',
      'aneurysm',
      '--truth',
      at('manifest.csv'),
      '--pred',
      at(pred),
      '--out',
      at('scores'),
      '--pictures=0',
    );
  succeeded(await evaluate('again'));
  expect(json('scores/summary.json')).toMatchObject({
    found: chosen.found,
    falsePositives: chosen.falsePositives,
  });

  succeeded(await detect('p0.nii.gz', '.', 'seen'));
  expect(readRows(at('seen/cohort.csv'))[0].trained_on).toBe('yes');
  expect(json('seen/p0/finished.json').trainedOn).toBe(true);
  expect((await evaluate('seen')).stderr).toContain('--allow-trained');
  // A Slurm task that never ran leaves those results, which must stay marked.
  writeFileSync(at('seen/cohort.csv'), readFileSync(at('seen/cohort.csv'), 'utf8').replace(',yes,', ',,'));
  await writeJobRecord(at('seen/.tasks'), 'plan', { result: { part1: ['p0'] } });
  expect((await detect('p0.nii.gz', '.', 'seen', '--slurm', '--gather')).status).toBe(1);
  expect(readRows(at('seen/cohort.csv'))[0]).toMatchObject({ status: 'failed' });
  expect((await evaluate('seen')).stderr).toContain('--allow-trained');

  const [model, trainedMs] = [
    readFileSync(at('cv/model.safetensors')),
    statSync(at('cv/fold1/model.safetensors')).mtimeMs,
  ];
  rmSync(at('cv/fold2'), { recursive: true });
  expect(succeeded(await crossval()).stderr).not.toContain('[fold1]');
  expect(statSync(at('cv/fold1/model.safetensors')).mtimeMs).toBe(trainedMs);
  expect(readFileSync(at('cv/model.safetensors')).equals(model)).toBe(true);

  const record = at('cv/fold1/run.json');
  writeFileSync(record, readFileSync(record, 'utf8').replace('"simd"', '"webgpu"'));
  expect(succeeded(await crossval()).stdout).toMatch(/not trained alike.*webgpu.*simd/);
  copyFileSync(at('cv/fold1/model.safetensors'), at('cv/model.safetensors'));
  expect(await crossval()).toMatchObject(refusal("not the study's ensemble"));
  copyFileSync(at('cv/fold1/model.safetensors'), at('cv/fold2/model.safetensors'));
  expect((await crossval('--gather')).stderr).toContain('fold2: its model is gone or changed');

  expect(await crossval('--steps=31')).toMatchObject(refusal('steps differs'));
  expect(await crossval('--seed=1')).toMatchObject(refusal('seed differs'));
  writeFileSync(at('p1.csv'), 'x,y,z,radius\n13,12,10,3\n');
  expect(await crossval()).toMatchObject(refusal('p1.reference differs'));
});

it("gives the aneurysm paper's table, with another tool's row, and names a variant that failed", async () => {
  const { at, json } = await smallCohort();
  const ablate = (...more) =>
    tomokit(
      'ablate',
      'aneurysm',
      at('manifest.csv'),
      '--out',
      at('ab'),
      '--preset=tiny',
      '--steps=3',
      ...oneThread,
      ...more,
    );
  expect(await ablate('--variants=Model9')).toMatchObject(refusal('choose from Model0'));
  for (let i = 0; i < 4; i++) {
    await writeFileAtomically(at(`tool/p${i}/result.txt`), `${11 + 2 * i}, 12, 10\n1, 1, 1\n`);
  }
  const first = succeeded(await ablate('--variants=model0', '--other', `Theirs=${at('tool')}`));
  expect(first.stdout).toMatch(/Dice +\| κ +\| Sensitivity +\| FP\/case +\| TP +\| FP +\| FN +\| TN/);
  const [own, theirs] = readRows(at('ab/ablation.csv'), 'variant');
  expect(Number(own.patch_tp) + Number(own.patch_fn)).toBe(1);
  expect(theirs).toMatchObject({
    variant: 'Theirs',
    sensitivity: '1',
    false_positives_per_case: '1',
    dice: '',
  });
  expect(json('ab/ablation.json').differences[0]).toMatchObject({
    against: 'Model0',
    difference: 1 - Number(own.sensitivity),
  });

  writeFileSync(at('ab/kappa-seed0'), 'in the way');
  const second = await ablate('--variants=Model0,kappa');
  expect(second).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/1 task did not finish.*\n {2}kappa-seed0: .*kappa-seed0/),
  });
  expect(readRows(at('ab/ablation.csv'), 'variant').map((row) => row.status)).toEqual(['ok', 'failed']);
});

it('refuses wrong requests before it trains', async () => {
  const { at } = await smallCohort();
  const crossval = (out, ...more) =>
    tomokit('crossval', 'aneurysm', at('manifest.csv'), '--out', at(out), ...more);
  expect(await crossval('.')).toMatchObject(refusal('holds other files'));
  expect(await crossval('cv', '--folds=5')).toMatchObject(refusal('there are only 4'));
  expect(await crossval('cv', '--by=scanner')).toMatchObject(refusal('"scanner"'));
  expect(await crossval('cv', '--sbatch=array=1-3')).toMatchObject(refusal('--array cannot be changed'));
  expect(await crossval('cv', '--sbatch=-p gpu')).toMatchObject(refusal('as in time='));
  expect(existsSync(at('cv/study.json'))).toBe(false);
});
