import { readdirSync } from 'node:fs';
import { checkDataset, indexDicom, readDataset } from '@tomokit/datasets/node';
import {
  chooseFold,
  evaluateAneurysms,
  evaluateOrgans,
  openStudy,
  scorePatches,
  sweepCases,
} from '@tomokit/experiments/node';
import { createErrorPictures } from '@tomokit/report/node';
import { dicomSlices, saveDicom } from '@tomokit/testing';
import { TomokitError, createLabelMap } from '@tomokit/volume';
import { decodeVolume, encodeVolume } from '@tomokit/volume-io';
import { decodeFiles } from '@tomokit/volume-io/browser';
import { decodeDicom } from '@tomokit/volume-io/dicom';
import { listDicomSeries, readLabelMap, readVolume, writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { placement, writeCohort } from './cohort.js';

const large = createLabelMap(new Uint8Array(2 ** 22), { ...placement, size: [256, 256, 64] });
const bytes = await encodeVolume(large);
const slices = dicomSlices([0, 1, 2, 3]);
const design = { column: 'label', folds: 2, seed: 0 };

const operations = {
  readVolume: ({ at }, task) => readVolume(at('large.nii.gz'), task),
  readLabelMap: ({ at }, task) => readLabelMap(at('large.nii.gz'), task),
  'readVolume of DICOM': ({ at }, task) => readVolume(at('dicom'), task),
  'writeVolume, zipped': ({ at }, task) => writeVolume(at('new.nii.gz'), large, task),
  'writeVolume, plain': ({ at }, task) => writeVolume(at('new.mha'), large, task),
  'writeVolume, detached': ({ at }, task) => writeVolume(at('new.mhd'), large, task),
  encodeVolume: (_, task) => encodeVolume(large, task),
  decodeVolume: (_, task) => decodeVolume(bytes, task),
  decodeDicom: (_, task) => decodeDicom(slices, task),
  decodeFiles: (_, task) => decodeFiles([new File([bytes], 'large.nii.gz')], task),
  listDicomSeries: ({ at }, task) => listDicomSeries(at('dicom'), task),
  indexDicom: ({ at }, task) => indexDicom(at('dicom'), at('index.csv'), task),
  readDataset: ({ at }, task) => readDataset(at(), task),
  checkDataset: ({ at }, task) => checkDataset(at(), task),
  evaluateOrgans: ({ at, dataset }, task) => evaluateOrgans(dataset, at('pred'), task),
  evaluateAneurysms: ({ at, dataset }, task) => evaluateAneurysms(dataset, at('pred'), task),
  sweepCases: ({ at, dataset }, task) =>
    sweepCases(dataset.cases, at('pred'), { thresholds: [0.5], detect: () => [[]], ...task }),
  scorePatches: ({ at, dataset }, task) =>
    scorePatches(dataset.cases, [{ folder: at('pred'), threshold: 0.5 }], {
      negativesOf: async () => [],
      ...task,
    }),
  chooseFold: ({ dataset }, task) => chooseFold(dataset.cases, { ...design, fold: 1, ...task }),
  openStudy: ({ at, dataset }, task) =>
    openStudy(dataset.cases, { ...design, out: at('study'), settings: {}, recipes: {}, ...task }),
  'pictures of errors': async ({ at, dataset }, task) =>
    createErrorPictures(dataset).render(await evaluateAneurysms(dataset, at('pred')), task),
};

it.each(Object.entries(operations))('%s shows progress, and stops at any report', async (_, operation) => {
  const at = await writeCohort();
  await writeVolume(at('large.nii.gz'), large);
  saveDicom(at('dicom'), slices);
  const start = (task) => operation({ at, dataset }, task);
  const dataset = await readDataset(at());
  const files = readdirSync(at(), { recursive: true });
  // Of all reasons, this kind is the likeliest to be wrapped in another error.
  const reason = new TomokitError('interrupted', 'stop');

  await expect(start({ signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
  const reports = [];
  for (let last = 1; reports.length === last - 1; last++) {
    const controller = new AbortController();
    reports.length = 0;
    const onProgress = (progress) => reports.push(progress) === last && controller.abort(reason);
    const failure = await start({ signal: controller.signal, onProgress }).then(
      () => undefined,
      (error) => error,
    );
    expect(failure).toBe(controller.signal.reason);
    if (!failure) break;
    expect(readdirSync(at(), { recursive: true })).toEqual(files);
  }

  expect(reports.length).toBeGreaterThan(2);
  for (const name of new Set(reports.map(({ stage }) => stage))) {
    const own = reports.filter(({ stage }) => stage === name);
    expect(own).toEqual(own.map((_, done) => ({ stage: name, done, total: own.length - 1 })));
  }
});
