import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { createVolume, scalingAffine, volumeOn } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { describe, expect, it } from 'vitest';
import { ablationColumns, aneurysmFigures } from '../src/index.js';
import { openStudy, runLocally, scorePatches } from '../src/node.js';
import { readJobRecord, writeJobRecord } from '../src/node/internal.js';
import { slurmScript } from '../src/slurm-script.js';

const scanOf = (value) =>
  createVolume(new Int16Array(60 * 20 * 20).fill(value), {
    size: [60, 20, 20],
    affine: scalingAffine([1, 1, 1]),
    space: 'RAS',
  });

/** `b` is a copy of `a` in another format. */
async function cohort() {
  const folder = scratchFolder();
  const at = (...parts) => join(folder, ...parts);
  const files = { a: ['a.nii', 1], b: ['b.nrrd', 1], c: ['c.nii', 2], d: ['d.nii', 3] };
  for (const [file, value] of Object.values(files)) await writeVolume(at(file), scanOf(value));
  const cases = Object.entries(files).map(([name, [file]]) => ({
    name,
    image: at(file),
    annotation: 'none',
    patient: `Person ${name}`,
  }));
  const design = {
    out: at('out'),
    column: 'annotation',
    folds: 'default',
    seed: 0,
    settings: {},
    recipes: { one: { rate: 1 } },
  };
  return { at, cases, open: (changes = {}, list = cases) => openStudy(list, { ...design, ...changes }) };
}

describe('openStudy', () => {
  it('keeps copies of a scan together, and stores no patient or path', async () => {
    const { at, open } = await cohort();
    const { split, folds, findings } = await open();
    expect([folds.length, split.get('a')]).toEqual([3, split.get('b')]);
    expect(findings).toMatchObject([{ message: expect.stringContaining('a and b are one scan') }]);
    for (const file of ['study.json', 'split.json'])
      expect(readFileSync(at('out', file), 'utf8')).not.toMatch(/person|\.nii/i);
  });

  it('takes a further variant, but no change to a recipe, a scan or the split', async () => {
    const { at, open } = await cohort();
    await open();
    await open({ recipes: { two: { rate: 2 } } });
    await expect(open({ recipes: { one: { rate: 3 } } })).rejects.toThrow('one.rate differs');
    await expect(open({ folds: 2 })).rejects.toThrow('folds differs');
    writeFileSync(at('other.json'), JSON.stringify({ version: 1, cases: { a: 1, b: 1, c: 2, d: 2 } }));
    await expect(open({ splitFile: at('other.json') })).rejects.toThrow('other folds');
    await writeVolume(at('c.nii'), { ...scanOf(2), affine: scalingAffine([1, 1, 2]) });
    await expect(open()).rejects.toThrow('c.grid differs');
    await writeVolume(at('c.nii'), scanOf(9));
    await expect(open()).rejects.toThrow('c.scan differs');
  });

  it('keeps a group together however its name is spaced', async () => {
    const { cases, open } = await cohort();
    const sites = ['x', 'x', 'St Mary', 'st  mary'];
    const listed = cases.map((entry, i) => ({ ...entry, columns: { site: sites[i] } }));
    expect((await open({ by: 'site' }, listed)).folds).toHaveLength(2);
  });

  it("follows a data set's own split, unless it leaks, and keeps its test cases out of folds", async () => {
    const { at, cases, open } = await cohort();
    const testing = (held) =>
      cases.map((entry) => ({ ...entry, split: entry.name === held ? 'test' : 'train' }));
    await expect(open({ folds: undefined }, testing('b'))).rejects.toThrow('parts a from b');
    expect((await open({ folds: undefined }, testing('d'))).folds).toEqual([
      { train: ['a', 'b', 'c'], validation: [], test: ['d'] },
    ]);
    expect([...(await open({ out: at('folds') }, testing('d'))).split.keys()]).toEqual(['a', 'b', 'c']);
  });

  it('reads version 1, and refuses a newer one', async () => {
    const { at, open } = await cohort();
    cpSync(new URL('fixtures/study-version-1', import.meta.url), at('out'), { recursive: true });
    expect(Object.fromEntries((await open()).split)).toEqual({ a: 2, b: 2, c: 3, d: 1 });
    expect(await readJobRecord(at('out/tasks'), 'fold1')).toEqual({ result: { rows: [] } });
    writeFileSync(at('out/split.json'), '{"version": 2}');
    await expect(open()).rejects.toThrow(/split.json: .*version 2.*update tomokit/);
  });
});

it("reads a task's record with very many detections", async () => {
  const [folder, result] = [scratchFolder(), { detections: Array(30_000).fill([1, 2, 3]) }];
  await writeJobRecord(folder, 'part1', { result });
  expect((await readJobRecord(folder, 'part1')).result.detections).toHaveLength(30_000);
});

it("scores the paper's patches as counted by hand", async () => {
  const { at, cases } = await cohort();
  // The sphere has 7 voxels. Two of them are predicted, one more beside it, and one in the first negative patch.
  writeFileSync(at('a.csv'), 'x,y,z,radius\n10,10,10,1.1\n');
  const data = new Float32Array(60 * 20 * 20);
  for (const x of [10, 11, 12, 30]) data[x + 60 * (10 + 20 * 10)] = 0.6;
  await writeVolume(at('found/a/probability.nii.gz'), volumeOn(scanOf(0), data));
  const sources = [
    { folder: at('found'), threshold: 0.5 },
    { folder: at('nothing'), threshold: 0.5 },
  ];
  const negativesOf = async () => [
    [30, 10, 10],
    [50, 10, 10],
  ];
  const scores = await scorePatches([{ ...cases[0], annotation: at('a.csv') }], sources, { negativesOf });
  const evaluation = { cases: [{ name: 'a' }], summary: { meanSensitivity: 1, falsePositivesPerCase: 2 } };
  const [own, none] = scores.map((its) => aneurysmFigures(evaluation, ['a'], its).map(({ value }) => value));
  const chance = (2 * 4 * 7) / (3 * 19 ** 3);
  expect(own).toEqual([4 / 11, expect.closeTo((4 - chance) / (11 - chance), 12), 1, 2, 1, 1, 0, 1]);
  expect(none).toEqual([NaN, NaN, 1, 2, NaN, NaN, NaN, NaN]);
});

it('averages a figure over the seeds', () => {
  const runs = [1, 2, 6].map((value) => ({ figures: [{ key: 'dice', value }] }));
  expect(ablationColumns([{ runs }, { runs: [] }])[0].cells).toEqual([
    { mean: 3, deviation: Math.sqrt(7) },
    { mean: NaN, deviation: NaN },
  ]);
});

it('runs every task, past those that fail or are killed', async () => {
  const scripts = {
    fails: 'process.exit(3)',
    killed: "process.kill(process.pid, 'SIGKILL')",
    fine: "console.error('hello')",
  };
  const seen = [];
  const note = (task, what) => void seen.push(`${task} ${what}`);
  await runLocally(Object.keys(scripts), (task) => [process.execPath, '-e', scripts[task]], {
    jobs: 2,
    onLine: note,
    onEnd: note,
  });
  expect(seen.sort()).toEqual(['fails 3', 'fine 0', 'fine hello', 'killed SIGKILL']);
});

it("a Slurm script passes any word unchanged, and the command's status", () => {
  const folder = scratchFolder();
  const words = ["it's", '"$HOME" `id` $(id)', '%j \\n', 'a\n#SBATCH --time=1', '', '*', ';; esac'];
  const command = [
    process.execPath,
    '-e',
    'console.log(JSON.stringify(process.argv.slice(1))); process.exitCode = 7',
    ...words,
  ];
  const input = slurmScript(
    [
      ['other', ['false']],
      ['own', command],
    ],
    { cwd: folder, logs: folder, maxRequeues: 0, isArray: true },
  );
  writeFileSync(join(folder, 'job.sh'), input);
  const { status } = spawnSync('bash', [join(folder, 'job.sh')], {
    env: { ...process.env, SLURM_ARRAY_TASK_ID: '1' },
  });
  expect(status).toBe(7);
  expect(JSON.parse(readFileSync(join(folder, 'own.log'), 'utf8').split('\n')[1])).toEqual(words);
});
