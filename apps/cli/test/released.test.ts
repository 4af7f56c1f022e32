// What the released tomokit stored must open in this one. TOMOKIT_RELEASED is a built copy of that commit.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { formatReading } from '@tomokit/annotations';
import { readDataset } from '@tomokit/datasets/node';
import { decodeModel } from '@tomokit/model-file';
import { dicomSlices, saveDicom, scratchFolder } from '@tomokit/testing';
import { applyAffine } from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import { describe, expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';
import { readRows } from './small-data.js';

const released = process.env.TOMOKIT_RELEASED;
const bin = resolve(released ?? '', 'apps/cli/bin/tomokit.js');
const oneThread = ['--backend=simd', '--threads=1'];
const tasks = [
  ['aneurysm', 'detect', 'probability.nii.gz'],
  ['organs', 'segment', 'labels.nii.gz'],
];

const earlier = (...words) => promisify(execFile)(process.execPath, [bin, ...words.map(String)]);
async function now(...words) {
  const result = await tomokit(...words);
  expect(result.status, result.stderr).toBe(0);
  return result;
}
const weightsIn = (run) => decodeModel(fs.readFileSync(join(run, 'model.safetensors'))).weights;
const filesIn = (folder) =>
  fs.readdirSync(folder).map((name) => [name, fs.readFileSync(join(folder, name), 'latin1')]);

/** Leaves a run of the released tomokit at a checkpoint. */
async function stopEarlier(words, run) {
  const child = spawn(process.execPath, [bin, ...words, '--out', run], { stdio: 'ignore' });
  const closed = once(child, 'close');
  const log = join(run, 'metrics.jsonl');
  while (child.exitCode === null && !(fs.existsSync(log) && fs.statSync(log).size > 0)) await sleep(2);
  child.kill();
  await closed;
  expect(fs.existsSync(join(run, 'model.safetensors'))).toBe(false);
}

/** The small cohort's heads as DICOM folders, which are named after their patients and have been read. */
async function dicomCohort() {
  const { at } = await smallCohort();
  const folder = scratchFolder();
  const names = ['Yamada_Hanako', 'Ivanov', 'Okafor', 'Lindqvist'];
  fs.mkdirSync(join(folder, 'pacs/tomokit-readings'), { recursive: true });
  for (const [i, name] of names.entries()) {
    const { size, data } = await readVolume(at(`p${i}.nii.gz`));
    const [columns, rows, slices] = size;
    const sliceAt = (z) => ({
      ...{ modality: 'MR', rows, columns, spacing: [1, 1], id: `MRN00${i}`, study: `2.25.${i + 5}` },
      pixels: data.subarray(z * rows * columns, (z + 1) * rows * columns),
    });
    const scan = saveDicom(join(folder, 'pacs', name), dicomSlices([...Array(slices).keys()], sliceAt));
    const { affine } = await readVolume(scan);
    const [neck, dome] = [-3.5, 3.5].map((dx) => applyAffine(affine, [11 + 2 * i + dx, 12, 10]));
    const aneurysms = [{ neck, dome }];
    fs.writeFileSync(
      join(folder, `pacs/tomokit-readings/${name}.mrk.json`),
      formatReading({ aneurysms, read: true }),
    );
  }
  return (...parts) => join(folder, ...parts);
}

describe.skipIf(!released)('what the release stored', { timeout: 600_000 }, () => {
  it.each(tasks)(
    '%s: its starter gives the same voxels, and its results and scores open',
    async (task, command, file) => {
      const folder = scratchFolder();
      const at = (...parts) => join(folder, ...parts);
      const model = fs
        .readdirSync(join(released, 'packages/models'), { recursive: true })
        .map((name) => join(released, 'packages/models', name))
        .find((path) => path.endsWith(`${task}-starter.safetensors`));
      await earlier('phantom', task, '--cases=1', '--out', at('scans'));
      const predict = (out) => [command, at('scans'), '--model', model, '--out', at(out), '--backend=simd'];
      const evaluate = (out) => [
        'evaluate',
        task,
        '--truth',
        at('scans'),
        '--pred',
        at('old'),
        '--out',
        at(out),
      ];
      await earlier(...predict('old'));
      await earlier(...evaluate('scores'), '--pictures=0');
      const [{ case: name, ...row }] = readRows(at('old/cohort.csv'));
      const stored = filesIn(at('old', name));

      expect((await now(...predict('old'))).stdout).toContain('skipped');
      expect(filesIn(at('old', name))).toEqual(stored);
      expect(readRows(at('old/cohort.csv'))).toMatchObject([row]);
      await now(...predict('new'));
      const [was, is] = await Promise.all(['old', 'new'].map((out) => readVolume(at(out, name, file))));
      expect(is.data.filter((value, i) => Math.abs(value - was.data[i]) > 1e-5)).toHaveLength(0);

      const scored = readRows(at('scores/cases.csv'));
      await now(...evaluate('again'), '--pictures=0');
      expect(readRows(at('again/cases.csv'))).toMatchObject(scored);
      await now('compare', at('scores'), at('again'));
      await now(...evaluate('scores'), '--pictures=0');
    },
  );

  it.each([
    ['aneurysm', 'tiny', 30],
    ['organs', 'tiny', 30],
    ['organs', 'default', 6],
  ])('%s: a stopped %s run ends with the same weights', async (task, preset, steps) => {
    const { at } = await smallCohort(task);
    const words = ['train', task, at('manifest.csv'), `--preset=${preset}`, `--steps=${steps}`, ...oneThread];
    await earlier(...words, '--out', at('whole'));
    await stopEarlier(words, at('stopped'));
    await now(...words, '--out', at('stopped'));
    // The release rounds otherwise, as it has other kernels. One step moves a weight by about 10⁻³.
    const [resumed, whole] = [at('stopped'), at('whole')].map(weightsIn);
    expect(Object.keys(resumed)).toEqual(Object.keys(whole));
    const pairs = Object.keys(whole).flatMap((name) =>
      Array.from(whole[name].data, (value, i) => [value, resumed[name].data[i]]),
    );
    const gaps = pairs.map(([a, b]) => Math.abs(a - b)).sort((a, b) => a - b);
    expect(gaps[Math.floor(0.99 * gaps.length)]).toBeLessThan(1e-4);
    expect((await now(...words, '--out', at('whole'))).stderr).toContain('already finished');
  });

  it('a run and a study of a large cohort hold none out, and a finished run is extended', async () => {
    const { at, json } = await smallCohort('organs', 20);
    const recipe = ['organs', at('manifest.csv'), '--preset=unet-2d-tiny', '--steps=8', ...oneThread];
    await stopEarlier(['train', ...recipe], at('run'));
    await now('train', ...recipe, '--out', at('run'));
    await earlier('train', ...recipe, '--out', at('whole'));
    await now('train', ...recipe, '--out', at('whole'), '--extend-to=10');
    expect(json('whole/run.json').result.steps).toBe(10);

    await earlier('crossval', ...recipe, '--folds=2', '--out', at('cv'));
    fs.rmSync(at('cv/fold2'), { recursive: true });
    await now('crossval', ...recipe, '--folds=2', '--out', at('cv'));
    for (const run of ['run', 'whole', 'cv/fold2'])
      expect(json(run, 'run.json').cases.filter(({ validation }) => validation)).toEqual([]);
  });

  it('a run, a study, results and an index of DICOM folders find their scans', async () => {
    const at = await dicomCohort();
    const recipe = ['aneurysm', at('pacs'), '--preset=tiny', '--steps=30', ...oneThread];
    await stopEarlier(['train', ...recipe], at('run'));
    await now('train', ...recipe, '--out', at('run'));

    const crossval = ['crossval', ...recipe, '--folds=2', '--out', at('cv')];
    await earlier(...crossval);
    const [ensemble, scored] = [weightsIn(at('cv')), readRows(at('cv/cases.csv'))];
    await now(...crossval);
    expect([weightsIn(at('cv')), readRows(at('cv/cases.csv'))]).toMatchObject([ensemble, scored]);

    const detect = [
      'detect',
      at('pacs'),
      '--model',
      at('cv/model.safetensors'),
      '--out',
      at('out'),
      ...oneThread,
    ];
    await earlier(...detect);
    expect((await now(...detect)).stdout.match(/^case-.*skipped/gm)).toHaveLength(4);
    expect(fs.readdirSync(at('out')).join() + fs.readFileSync(at('out/cohort.csv'))).not.toMatch(/yamada/i);

    fs.writeFileSync(
      at('pacs/Ivanov/scout'),
      dicomSlices([0], { id: 'MRN001', study: '2.25.6', number: 9 })[0],
    );
    await earlier('index', at('pacs'), '--out', at('index.csv'));
    const { cases } = await readDataset(at('index.csv'));
    expect(cases.filter(({ image }) => image.endsWith('.series'))).toHaveLength(1);
    for (const { image } of cases) expect((await readVolume(image)).size).toEqual([28, 24, 20]);
    await now('index', at('pacs'), '--out', at('index.csv'));
    expect((await readDataset(at('index.csv'))).cases).toMatchObject(cases.map(({ name }) => ({ name })));
  });

  it("its library's results are scored, and shared with the command", async () => {
    const { at } = await smallCohort('organs');
    await earlier('model', 'init', 'organs', '--preset=tiny', '--out', at('model'));
    const program = `
      import { writeResults } from '@tomokit/datasets/node';
      import { readLabelMap, readVolume } from '@tomokit/volume-io/node';
      const [scan, labels, out] = process.argv.slice(1);
      const files = { 'labels.nii.gz': await readLabelMap(labels), 'labels.json': '{"1": "liver"}' };
      await writeResults(out, { name: 'p0', scan: await readVolume(scan), model: { metadata: { card: {} } }, files });`;
    const words = ['--input-type=module', '-e', program, at('p0.nii.gz'), at('organ0.nii.gz'), at('out')];
    await promisify(execFile)(process.execPath, words, { cwd: released });
    const others = [1, 2, 3].map((i) => at(`p${i}.nii.gz`));
    await now('segment', ...others, '--model', at('model'), '--out', at('out'), ...oneThread);
    expect(readRows(at('out/cohort.csv')).map((row) => row.case + row.status)).toEqual([
      'p0ok',
      'p1ok',
      'p2ok',
      'p3ok',
    ]);
    await now(
      'evaluate',
      'organs',
      '--truth',
      at('manifest.csv'),
      '--pred',
      at('out'),
      '--out',
      at('scores'),
    );
    expect(readRows(at('scores/cases.csv'))[0]).toMatchObject({ case: 'p0', dice: '1' });
  });
});
