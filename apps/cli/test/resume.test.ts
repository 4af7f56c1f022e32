import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { useBackend } from '@tomokit/backends';
import { readDataset, scanHash } from '@tomokit/datasets/node';
import { openStudy } from '@tomokit/experiments/node';
import { decodeModel } from '@tomokit/model-file';
import { train as trainRun } from '@tomokit/runs/node';
import { lockFolder } from '@tomokit/training/node';
import { scalingAffine, volumeOn } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { beforeAll, describe, expect, it } from 'vitest';
import { readRunRecord } from '../../../packages/runs/src/training/record.js';
import { tomokit } from './run-tomokit.js';
import { smallData } from './small-data.js';

const small = {
  aneurysm: {
    network: { baseWidth: 2 },
    sampling: { patchVoxels: 8 },
    training: { batchSize: 2, outputPrior: 0.4 },
  },
  organs: {
    architecture: { gridSize: 8, width: 4 },
    preprocessing: { points: 256 },
    training: { pointPool: 512, queries: 256 },
  },
};
const linesOf = (run) => readFileSync(join(run, 'metrics.jsonl'), 'utf8').split('\n').slice(0, -1);
const metricsOf = (run) => linesOf(run).map((line) => ({ ...JSON.parse(line), seconds: 0 }));
const eventSizes = (run) =>
  readdirSync(run).flatMap((name) => (name.startsWith('events') ? readFileSync(join(run, name)).length : []));
const cardOf = (path) => decodeModel(readFileSync(path)).metadata.card;

/** Runs the built command, and sends it `signal` once it has logged `steps`. */
async function stopAt(steps, signal, words, run) {
  const command = [join(import.meta.dirname, '../bin/tomokit.js'), ...words, '--out', run];
  const child = spawn(process.execPath, command.map(String));
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const closed = once(child, 'close');
  const logged = () => (existsSync(join(run, 'metrics.jsonl')) ? linesOf(run).length : 0);
  while (child.exitCode === null && logged() < steps) await sleep(2);
  child.kill(signal);
  const [status, killedBy] = await closed;
  return { status, killedBy, stderr, logged: logged() };
}

it.skipIf(process.platform === 'win32').each(['aneurysm', 'organs'])(
  'train %s ends with the bytes of an unbroken run after SIGKILL and SIGTERM, on other threads',
  async (task) => {
    const { at } = await smallData();
    writeFileSync(at('small.json'), JSON.stringify(small[task]));
    const words = [
      'train',
      task,
      at(`${task}.csv`),
      '--preset',
      'tiny',
      '--config',
      at('small.json'),
      '--steps',
      100,
    ];
    const [whole, broken] = [at('whole'), at('broken')];
    await tomokit(...words, '--threads', 1, '--out', whole);

    const killed = await stopAt(
      15,
      'SIGKILL',
      [...words, '--threads', 2, '--checkpoint-seconds', 0.1],
      broken,
    );
    expect(killed.killedBy).toBe('SIGKILL');
    writeFileSync(join(broken, 'metrics.jsonl'), '{"step":', { flag: 'a' });
    const stopped = await stopAt(killed.logged + 5, 'SIGTERM', [...words, '--threads', 1], broken);
    expect(stopped).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/Resuming.*same command resumes/s),
    });
    const { stderr } = await tomokit(...words, '--threads', 1, '--out', broken);
    expect(stderr).toContain(`Resuming after step ${stopped.logged}\n`);

    expect(
      readFileSync(at('broken/model.safetensors')).equals(readFileSync(at('whole/model.safetensors'))),
    ).toBe(true);
    expect(metricsOf(broken)).toEqual(metricsOf(whole));
    expect(eventSizes(broken)).toEqual(eventSizes(whole));
    expect(readdirSync(broken).filter((name) => /checkpoint|lock/.test(name))).toEqual([]);
  },
);

describe('a run', () => {
  beforeAll(() => useBackend('simd', { threads: 1 }));

  async function setUp() {
    const { at, head } = await smallData();
    const other = volumeOn(
      head,
      head.data.map((value) => value + 1),
    );
    await writeVolume(at('other.nii.gz'), other);
    const list = (...rows) => writeFileSync(at('two.csv'), ['case,image,annotation', ...rows].join('\n'));
    list('a,head.nii.gz,ball.nii.gz', 'b,other.nii.gz,ball.nii.gz');
    const base = { out: at('run'), preset: 'tiny', changes: small.aneurysm, seed: 0, steps: 2 };
    const train = (options = {}) => trainRun('aneurysm', at('two.csv'), { ...base, ...options });
    return { at, head, other, list, train };
  }

  it('refuses changed settings and data by name, and a second process', async () => {
    const { at, head, list, train } = await setUp();
    const { sha256 } = await train();
    await writeVolume(at('moved.nii.gz'), { ...head, affine: scalingAffine([1, 1, 1], [1, 0, 0]) });
    await expect(train({ changes: { ...small.aneurysm, threshold: 0.2 }, seed: 1 })).rejects.toThrow(
      /\n {2}seed was 0, and is now 1\n {2}threshold was 0.75, and is now 0.2$/,
    );
    for (const [rows, cause] of [
      [['a,other.nii.gz,ball.nii.gz', 'b,other.nii.gz,none'], /a: its scan changed\n {2}b: its annotation/],
      [
        ['a,moved.nii.gz,none', 'c,other.nii.gz,none'],
        /a: its scan's position.*\n {2}c is new\n {2}b is gone/,
      ],
      [['b,other.nii.gz,ball.nii.gz', 'a,head.nii.gz,ball.nii.gz'], /another order/],
    ]) {
      list(...rows);
      await expect(train()).rejects.toThrow(cause);
    }
    await writeVolume(at('renamed.nrrd'), head);
    list('a,renamed.nrrd,ball.nii.gz', 'b,other.nii.gz,ball.nii.gz');
    expect(await train()).toMatchObject({ sha256 });

    rmSync(at('run/model.safetensors'));
    const lock = await lockFolder(at('run'));
    await expect(train()).rejects.toThrow('is working here');
    await lock.release();
  });

  it("lists its scans by hash, with those of the model that it fine-tunes, and keeps another's model", async () => {
    const { at, head, other, train } = await setUp();
    const first = await train({ cases: ['b'] });
    expect(cardOf(first.model).trainingScans).toEqual([scanHash(other)]);
    const tuned = await train({
      cases: ['a'],
      from: first.model,
      preset: undefined,
      changes: undefined,
      out: at('tuned'),
    });
    expect(cardOf(tuned.model)).toMatchObject({
      trainingScans: [head, other].map(scanHash).sort(),
      fineTunedFrom: first.sha256,
      recipe: small.aneurysm,
    });
    expect(Object.keys(cardOf(tuned.model)).slice(-2)).toEqual(['fineTunedFrom', 'trainingScans']);
    await expect(train({ cases: ['c'], out: at('none') })).rejects.toThrow('not cases with');
    rmSync(at('run/run.json'));
    await expect(train({ cases: ['b'] })).rejects.toThrow('an earlier run left this model');
  });

  it("keeps another tool's metrics.jsonl", async () => {
    const { at, train } = await setUp();
    writeFileSync(at('metrics.jsonl'), '{"epoch": 0}\n');
    await expect(train({ out: at() })).rejects.toThrow(/metrics.jsonl.*would be overwritten/);
  });

  it("holds out a fold of crossval's split, and saves the split", async () => {
    const { at, head, other, train } = await setUp();
    const { cases } = await readDataset(at('two.csv'));
    const design = { column: 'annotation', folds: 2, seed: 0, settings: {}, recipes: {} };
    const { folds } = await openStudy(cases, { ...design, out: at('study') });
    const hashes = { a: scanHash(head), b: scanHash(other) };
    const [first, second] = [
      await train({ fold: 1, folds: 2 }),
      await train({ fold: 2, splitFile: at('run/split.json'), seed: 1, out: at('second') }),
    ];
    expect([first, second].map(({ model }) => cardOf(model).trainingScans)).toEqual(
      folds.map(({ train }) => train.map((name) => hashes[name])),
    );
    expect(readFileSync(at('run/split.json'), 'utf8')).toBe(readFileSync(at('study/split.json'), 'utf8'));
    await expect(train({ fold: 3, out: at('third') })).rejects.toThrow(
      'no fold 3: --fold counts from 1 to 2',
    );
  });

  it('has a record whose version 1 is read, and whose next is refused', async () => {
    const { at } = await smallData();
    const fixture = join(import.meta.dirname, 'fixtures/run-1.json');
    expect(await readRunRecord(fixture)).toEqual(JSON.parse(readFileSync(fixture, 'utf8')));
    writeFileSync(at('run.json'), '{ "tomokitRun": 2 }');
    await expect(readRunRecord(at('run.json'))).rejects.toThrow('update tomokit');
  });
});
