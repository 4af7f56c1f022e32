// A program and the command line work in the same folders, and each goes on where the other stopped.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useBackend } from '@tomokit/backends';
import { ablate, crossValidate, detect, segment, train } from '@tomokit/runs/node';
import { openFolder } from '@tomokit/viewer-server';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { beforeAll, expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';

const onSimd = ['--backend=simd', '--threads=1'];
beforeAll(() => useBackend('simd', { threads: 1 }));

/** Options that stop a call when the listener `name` is first told something that passes `test`. */
function stoppedAt(name, test) {
  const stop = new AbortController();
  return { signal: stop.signal, [name]: (told) => test(told) && stop.abort(new Error('stopped')) };
}

it('a run, and then a cohort', async () => {
  const { at } = await smallCohort();
  const options = { out: at('run'), preset: 'tiny', steps: 4, cases: ['p0'] };
  const halfway = stoppedAt('onProgress', ({ stage, done }) => stage === 'training' && done === 2);
  await expect(train('aneurysm', at(), { ...options, ...halfway })).rejects.toThrow('stopped');
  const words = ['--out', at('run'), '--preset=tiny', '--steps=4', '--only=p0', '--json', ...onSimd];
  const resumed = await tomokit('train', 'aneurysm', at(), ...words);
  expect(resumed.stderr).toMatch(/Resuming after step [23]/);
  expect(await train('aneurysm', at(), options)).toEqual(JSON.parse(resumed.stdout));

  const cohort = { model: at('run/model.safetensors'), out: at('out') };
  const afterOne = stoppedAt('onCase', () => true);
  await expect(detect([at()], { ...cohort, ...afterOne })).rejects.toThrow('stopped');
  const { stdout } = await tomokit(
    'detect',
    at(),
    '--model',
    cohort.model,
    '--out',
    at('out'),
    '--json',
    ...onSimd,
  );
  expect(JSON.parse(stdout).cases.map(({ skipped }) => skipped)).toEqual([true, false, false, false]);
  expect((await detect([at()], cohort)).cases.map(({ skipped }) => skipped)).toEqual(Array(4).fill(true));
  await expect(segment([at()], cohort)).rejects.toThrow('run it with `tomokit detect`');
  await expect(detect(at(), cohort)).rejects.toThrow('the scans must be an array');
  await expect(ablate('aneurysm', at(), { out: at('no'), seeds: 0 })).rejects.toThrow('seeds must be');
  await expect(train('lungs', at(), options)).rejects.toThrow('choose from aneurysm, organs');
});

it('a cross-validation, of scans whose headers need --prefer', async () => {
  const { at, json } = await smallCohort();
  for (const name of ['p0', 'p1', 'p2', 'p3']) {
    await writeVolume(at(`${name}.nii`), await readVolume(at(`${name}.nii.gz`)));
    const file = readFileSync(at(`${name}.nii`));
    // The sform now puts the scan 500 mm from its aneurysm.
    file.writeFloatLE(500, 292);
    writeFileSync(at(`${name}.nii`), file);
  }
  writeFileSync(at('manifest.csv'), readFileSync(at('manifest.csv'), 'utf8').replaceAll('.gz', ''));
  const options = {
    out: at('cv'),
    preset: 'tiny',
    steps: 1,
    folds: 2,
    maxFalsePositives: 99,
    prefer: 'qform',
  };
  const afterOne = stoppedAt('onStatus', (line) => line.startsWith('fold1 is done'));
  await expect(crossValidate('aneurysm', at(), { ...options, ...afterOne })).rejects.toThrow('stopped');
  const words = ['--preset=tiny', '--steps=1', '--folds=2', '--max-false-positives=99', '--prefer=qform'];
  const { status, stderr } = await tomokit(
    'crossval',
    'aneurysm',
    at(),
    '--out',
    at('cv'),
    ...words,
    ...onSimd,
  );
  expect([status, stderr.match(/^.* is done.*/gm)], stderr).toEqual([0, ['fold2 is done (1/1)']]);

  const [written, lines] = [json('cv/summary.json'), []];
  const { summary } = await crossValidate('aneurysm', at(), {
    ...options,
    onStatus: (line) => lines.push(line),
  });
  expect([summary, lines]).toEqual([written, ['4 cases, split by patient: 2 folds']]);
  const viewed = await openFolder(at(), undefined, 'qform');
  expect(await viewed.details('p0')).toMatchObject({
    prefer: 'qform',
    reading: { aneurysms: { length: 1 } },
  });
});

it('an ablation, which a program can run with no other process', async () => {
  const { at } = await smallCohort('organs');
  const options = { out: at('ab'), preset: 'tiny', steps: 1, variants: ['3d-unet'] };
  const { summary, failures } = await ablate('organs', at(), options);
  expect([failures.size, summary.rows[0].gflops > 0, summary.rows[0].memory_gb]).toEqual([0, true, NaN]);
  const words = ['--preset=tiny', '--steps=1', '--variants=3d-unet', '--json', ...onSimd];
  const { stdout, stderr } = await tomokit('ablate', 'organs', at(), '--out', at('ab'), ...words);
  expect(stderr).not.toContain('[3d-unet-seed0]');
  const [row] = JSON.parse(stdout).rows;
  expect(row).toMatchObject({ mean_dice: summary.rows[0].mean_dice, dice_liver: summary.rows[0].dice_liver });
  for (const column of ['mean_hausdorff_mm', 'memory_gb', 'gflops'])
    expect(row[column], column).toBeGreaterThan(0);
  const { values } = JSON.parse(
    (await tomokit('model', 'info', at('ab/3d-unet-seed0/run/model.safetensors'), '--json')).stdout,
  );
  expect(row.parameters_m * 1e6).toBeCloseTo(values);
});

it('a cohort gets the same files when another thread reads and writes them', async () => {
  const { at } = await smallCohort('organs');
  await tomokit('model', 'init', 'organs', '--preset=unet-3d-tiny', '--out', at('model'));
  cpSync(at('labels.json'), at('p1.nii.gz'));
  // Only the built package has a script for the thread.
  const command = [join(import.meta.dirname, '../bin/tomokit.js'), 'segment', at(), '--model', at('model')];
  const run = () =>
    execFileSync(process.execPath, [...command, '--out', at('two'), '--backend=simd', '--threads=2'], {
      stdio: 'pipe',
    });
  expect(run).toThrow(/error: p1: .*p1.nii.gz: .*1 of 4 scans failed/s);
  await segment([at()], { model: at('model'), out: at('one') });
  const contents = (out) =>
    readdirSync(at(out), { recursive: true })
      .filter((name) => /\.\w+$/.test(name) && name !== '.results')
      .sort()
      .map((name) => [name, readFileSync(at(out, name))]);
  expect(existsSync(at('two/p3/labels.nii.gz'))).toBe(true);
  expect(contents('two')).toEqual(contents('one'));
});
