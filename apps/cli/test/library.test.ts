// The library's own few lines give what the commands do.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { aneurysmResultFiles, createDetector, trainAneurysmModel } from '@tomokit/aneurysm-detection';
import { useBackend } from '@tomokit/backends';
import { aneurysmCases, organCases, readDataset, scanHash, writeResults } from '@tomokit/datasets/node';
import { evaluateAneurysms, evaluateOrgans } from '@tomokit/experiments/node';
import { trainingScansOf } from '@tomokit/model-file';
import { measureDetections } from '@tomokit/measurements';
import { writeModel } from '@tomokit/model-file/node';
import { loadModel } from '@tomokit/models/node';
import { createSegmenter, organResultFiles, trainOrganModel } from '@tomokit/organ-segmentation';
import { volumeOn } from '@tomokit/volume';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { beforeAll, expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { readRows, smallData } from './small-data.js';

// Equal bits need the same backend on both sides.
const onSimd = ['--backend', 'simd', '--threads', 1];
beforeAll(() => useBackend('simd', { threads: 1 }));

const labelNames = { 1: 'liver' };
const tasks = {
  aneurysm: {
    ...{ command: 'detect', casesOf: aneurysmCases, train: trainAneurysmModel, evaluate: evaluateAneurysms },
    async predict(model, scan) {
      using detector = createDetector(model);
      const result = await detector.detect(scan);
      return aneurysmResultFiles(result, measureDetections(scan, result.detections));
    },
  },
  organs: {
    ...{ command: 'segment', casesOf: organCases, train: trainOrganModel, evaluate: evaluateOrgans },
    async predict(model, scan) {
      using segmenter = createSegmenter(model);
      return organResultFiles(await segmenter.segment(scan, { seed: 3 }));
    },
  },
};

it.each(Object.keys(tasks))('%s: the same model, files and guard as from the commands', async (task) => {
  const { command, casesOf, train, predict, evaluate } = tasks[task];
  const { at } = await smallData();
  const isOrgans = task === 'organs';
  const dataset = await readDataset(at(`${task}.csv`), isOrgans ? { labelNames } : {});
  const findings = [];
  const cases = await casesOf(dataset, { onFinding: ({ code }) => findings.push(code) });
  expect([cases.map(({ name }) => name), findings]).toEqual([['read'], ['unread']]);
  await writeModel(at('own.safetensors'), await train(cases, { preset: 'tiny', steps: 2, seed: 3 }));
  const model = await loadModel(at('own.safetensors'));
  const scan = await readVolume(dataset.cases[0].image);
  expect(trainingScansOf(model)).toEqual([scanHash(scan)]);

  const labels = isOrgans ? ['--labels', '1=liver'] : [];
  const settings = ['--preset', 'tiny', '--steps', 2, '--seed', 3, ...onSimd, ...labels];
  await tomokit('train', task, at(`${task}.csv`), '--out', at('run'), ...settings);
  expect(await loadModel(at('run/model.safetensors'))).toEqual(model);

  const files = await predict(model, scan);
  await writeResults(at('own'), { name: 'read', scan, model, files });
  const options = ['--model', at('own.safetensors'), ...onSimd, ...(isOrgans ? ['--seed', 3] : [])];
  await tomokit(command, at(`${task}.csv`), '--out', at('cli'), ...options);
  const names = readdirSync(at('cli/read')).filter((name) => !/overview|finished/.test(name));
  expect(readdirSync(at('own/read'))).toEqual([...names, 'finished.json'].sort());
  for (const name of names)
    expect(readFileSync(at('own/read', name))).toEqual(readFileSync(at('cli/read', name)));

  await expect(evaluate(dataset, at('own'))).rejects.toThrow('the model was trained on read');
  expect((await evaluate(dataset, at('own'), { allowTrained: true })).cases[0].status).toBe('scored');
  await writeResults(at('cli'), { name: 'read', scan, model, files });
});

it('keeps a row for each case when results are written at once, or fail halfway', async () => {
  const { at, head } = await smallData();
  const model = { metadata: { card: { trainingScans: [scanHash(head)] } } };
  const other = volumeOn(head, head.data.toReversed());
  const write = (name, scan, files = { 'a.txt': 'a' }) =>
    writeResults(at('out'), { name, scan, model, files });
  await Promise.all([write('a', head), write('b', other), write('c', head)]);
  await expect(write('b', other, { 'a.txt': 5 })).rejects.toMatchObject({ code: 'bad-argument' });
  await writeVolume(at('out/own/labels.nii.gz'), head);
  await expect(write('own', other, { 'labels.nii.gz': other })).rejects.toThrow('not a result listed');
  await expect(write('../d', head)).rejects.toThrow('cannot name a folder');
  await expect(write('d', head, { labels: head })).rejects.toThrow('organResultFiles');
  expect(readRows(at('out/cohort.csv')).map((row) => [row.case, row.status, row.trained_on].join())).toEqual([
    'a,ok,yes',
    'b,ok,no',
    'c,ok,yes',
  ]);
});

it('leaves out held-out patients, guesses no organ, and takes the names of the model to fine-tune', async () => {
  const { at } = await smallData();
  const rows = ['a,p,train', 'b,p,test', 'c,q,train'].map((row) => `${row},body.nii.gz,organ.nii.gz`);
  writeFileSync(at('split.csv'), ['case,patient,split,image,label', ...rows].join('\n'));
  const dataset = await readDataset(at('split.csv'));
  await expect(organCases(dataset)).rejects.toThrow('nothing says what the numbers mean');
  await expect(aneurysmCases(dataset)).rejects.toThrow('no case can be trained on');
  await expect(organCases(at('split.csv'))).rejects.toThrow('readDataset');
  const from = await loadModel('organs-starter');
  const cases = await organCases(dataset, { fallback: { 1: 'Kidney' }, from });
  expect(cases).toMatchObject([{ name: 'c', names: ['background', 'kidneys'] }]);
  await expect(trainOrganModel(cases, { labels: ['background', 'liver'] })).rejects.toThrow(
    'number the organs alike',
  );
});
