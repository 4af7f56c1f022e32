import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs-core';
import { aneurysmPresets } from '@tomokit/aneurysm-detection';
import { organPresets } from '@tomokit/organ-segmentation';
import { testBackends } from '@tomokit/testing/backends';
import { readVolume } from '@tomokit/volume-io/node';
import { describe, expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { readRows, smallData } from './small-data.js';

// Even `tiny` takes minutes on the cpu backend, so this file shrinks it.
Object.assign(aneurysmPresets.tiny.network, { baseWidth: 2, levels: 2 });
Object.assign(aneurysmPresets.tiny.processing, { tileVoxels: 32, marginVoxels: 2, contextVoxels: 2 });
Object.assign(aneurysmPresets.tiny.training, { batchSize: 1 });
Object.assign(organPresets.tiny.architecture, { gridSize: 8, width: 4 });
Object.assign(organPresets.tiny.preprocessing, { points: 256 });
Object.assign(organPresets.tiny.training, { pointPool: 512, queries: 256 });

const tasks = [
  [
    'aneurysm',
    'detect',
    'head',
    'probability.nii.gz',
    [
      'detections.csv',
      'detections.mrk.json',
      'measurements.mrk.json',
      'sacs.nii.gz',
      'result.txt',
      'searched.nii.gz',
    ],
  ],
  ['organs', 'segment', 'body', 'labels.nii.gz', ['labels.json', 'volumes.csv']],
];

describe.each(testBackends)('on %s', (backend) => {
  it.each(tasks)('train %s, then %s', async (task, command, scan, map, otherFiles) => {
    const { at, ...scans } = await smallData();
    const shared = ['--backend', backend, '--threads', 1, '--json'];
    const tensorsBefore = tf.engine().state.numTensors;
    const trained = await tomokit(
      'train',
      task,
      at(`${task}.csv`),
      '--preset',
      'tiny',
      '--steps',
      1,
      '--out',
      at('run'),
      ...shared,
    );
    expect(trained).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/left out 1 case with no \w+: unread/),
    });
    const { model, sha256, ...run } = JSON.parse(trained.stdout);
    expect(run).toMatchObject({ cases: 1, unread: ['unread'], steps: 1 });
    expect(run.lastLoss).toBeGreaterThan(0);
    expect(JSON.parse(readFileSync(at('run/metrics.jsonl'), 'utf8'))).toMatchObject({
      step: 1,
      loss: run.lastLoss,
    });
    expect(model).toBe(at('run/model.safetensors'));

    const predicted = await tomokit(
      command,
      at(`${scan}.nii.gz`),
      '--model',
      model,
      '--out',
      at('out'),
      ...shared,
    );
    expect(JSON.parse(predicted.stdout).cases).toMatchObject([{ case: scan, status: 'ok' }]);
    expect(readdirSync(at('out', scan)).sort()).toEqual(
      [map, 'finished.json', 'overview.png', ...otherFiles].sort(),
    );
    expect(await readVolume(at('out', scan, map))).toMatchObject({
      size: scans[scan].size,
      affine: scans[scan].affine,
    });
    expect(readRows(at('out/cohort.csv'))).toMatchObject([
      { case: scan, status: 'ok', model_sha256: sha256 },
    ]);
    expect([tf.getBackend(), tf.memory().numTensors]).toEqual([backend, tensorsBefore]);
  });
});

describe('train', () => {
  it('repeats itself with a seed, logs each step, and keeps an earlier model', async () => {
    const { at } = await smallData();
    const train = (out) =>
      tomokit(
        'train',
        'aneurysm',
        at('aneurysm.csv'),
        '--preset',
        'tiny',
        '--steps',
        3,
        '--out',
        at(out),
        '--json',
      );
    const [first, second] = [await train('a'), await train('b')];
    expect(JSON.parse(first.stdout).sha256).toBe(JSON.parse(second.stdout).sha256);
    expect(await train('a')).toMatchObject({ status: 0, stdout: first.stdout });
    const lines = readFileSync(at('a/metrics.jsonl'), 'utf8').trim().split('\n');
    expect(lines.map((line) => JSON.parse(line).step)).toEqual([1, 2, 3]);
  });

  it('lists every bad case before it starts', async () => {
    const { at } = await smallData();
    writeFileSync(
      at('bad.csv'),
      'case,image,label\nfine,body.nii.gz,organ.nii.gz\ngrid,head.nii.gz,organ.nii.gz\ntext,bad.csv,organ.nii.gz\n',
    );
    const { status, stderr } = await tomokit(
      'train',
      'organs',
      at('bad.csv'),
      '--labels',
      '1=liver',
      '--out',
      at('run'),
    );
    expect(status).toBe(1);
    expect(stderr).toMatch(/2 cases cannot be trained on:\n {2}grid: .+\n {2}text: .+\n$/);
    expect(existsSync(at('run'))).toBe(false);
  });

  it("refuses the other task's data set, and a folder that it cannot make", async () => {
    const { at } = await smallData();
    expect((await tomokit('train', 'organs', at('aneurysm.csv'), '--out', at('run'))).stderr).toContain(
      'column "label"',
    );
    expect(
      (await tomokit('train', 'organs', at('organs.csv'), '--out', at('organs.csv/run'))).stderr,
    ).toContain('cannot write it');
  });
});
