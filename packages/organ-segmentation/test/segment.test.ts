/** @module-tag long */
import * as tf from '@tensorflow/tfjs-core';
import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import {
  axisCodes,
  cropVolume,
  reorientLike,
  resampleLabels,
  scalingAffine,
  spacingMm,
  volumeOn,
} from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { createSegmenter, trainOrganModel } from '../src/index.js';
import { ballPreset, balls, caseOf, diceOf, drawBalls, restore, withShell } from './scans.js';

const { scan, labels: truth } = drawBalls();
const codesOf = async (scan, ...allow) =>
  (await segmenter.segment(scan, { allow })).findings.map(({ code }) => code);
let model, segmenter, result;

beforeAll(async () => {
  await useTestBackend();
  model = await trainOrganModel([caseOf({ scan, labels: truth })], { preset: ballPreset() });
  segmenter = createSegmenter(model);
  result = await segmenter.segment(scan);
});

it('measures the organs in millilitres', () => {
  expect(Math.min(...diceOf(truth, result.labels, [1, 2]))).toBeGreaterThan(0.85);
  expect(result.findings).toEqual([]);
  expect(result.volumes).toMatchObject([
    { label: 1, name: 'bright', cutByEdge: false },
    { label: 2, name: 'dim', cutByEdge: false },
  ]);
  balls.forEach(({ radiusMm }, i) => {
    expect(
      Math.abs(result.volumes[i].volumeMl / (((4 / 3) * Math.PI * radiusMm ** 3) / 1000) - 1),
    ).toBeLessThan(0.15);
  });
});

it('gives the same labels in all 48 axis orders, and holds no tensor between scans', async () => {
  const before = tf.memory();
  for (const from of ['012', '021', '102', '120', '201', '210'])
    for (let flips = 0; flips < 8; flips++) {
      const stored = restore(scan, [...from].map(Number), [flips & 1, flips & 2, flips & 4]);
      const { labels } = await segmenter.segment(stored);
      expect(labels.affine).toEqual(stored.affine);
      expect(largestDifference(reorientLike(labels, scan).data, result.labels.data)).toBe(0);
    }
  expect(tf.memory()).toMatchObject({ numTensors: before.numTensors, numBytes: before.numBytes });
});

it.each([{ turn: 0.5 }, { shear: 0.4 }])('labels a scan with %o on its own voxels', async (tilt) => {
  const oblique = drawBalls(tilt);
  const { labels, volumes } = await segmenter.segment(oblique.scan);
  expect(labels.affine).toEqual(oblique.scan.affine);
  expect(Math.min(...diceOf(oblique.labels, labels, [1, 2]))).toBeGreaterThan(0.8);
  expect(volumes[0].volumeMl).toBeCloseTo(volumes[0].voxels * 0.012, 9);
});

it('labels a shell thinner than a voxel as a dense run does', async () => {
  const thin = createSegmenter(withShell(model, 0.3));
  const [quick, dense] = [
    await thin.segment(scan, { spacingMm: 1 }),
    await thin.segment(scan, { spacingMm: 1, dense: true }),
  ];
  thin.dispose();
  const areaMm2 = 4 * Math.PI * balls[0].radiusMm ** 2;
  expect(dense.volumes[1].voxels).toBeGreaterThan(areaMm2 / 10);
  expect(dense.volumes[1].voxels).toBeLessThan(areaMm2);
  expect(Math.min(...diceOf(dense.labels, quick.labels, [1, 2]))).toBeGreaterThanOrEqual(0.999);
});

it('labels at exactly the spacing asked for, in the same place and axis order', async () => {
  const stored = restore(scan, [1, 2, 0], [true, false, false]);
  const { labels } = await segmenter.segment(stored, { spacingMm: 0.7 });
  expect(largestDifference(spacingMm(labels.affine), [0.7, 0.7, 0.7])).toBeLessThan(1e-9);
  expect(axisCodes(labels.affine)).toEqual(axisCodes(stored.affine));
  expect(Math.min(...diceOf(result.labels, resampleLabels(labels, scan), [1, 2]))).toBeGreaterThan(0.97);
  const unturned = (await segmenter.segment(scan, { spacingMm: 0.7 })).labels;
  expect(largestDifference(reorientLike(labels, unturned).data, unturned.data)).toBe(0);
  await expect(segmenter.segment(scan, { spacingMm: 0 })).rejects.toThrow('positive');
  await expect(segmenter.segment(scan, { spacingMm: 0.001 })).rejects.toThrow('larger spacing');
});

it('flags an organ that the edge cuts', async () => {
  const { volumes, findings } = await segmenter.segment(
    cropVolume(scan, { start: [0, 0, 0], size: [36, 30, 20] }),
  );
  expect(volumes.map(({ cutByEdge }) => cutByEdge)).toEqual([false, true]);
  expect(findings).toMatchObject([{ code: 'cut-by-edge' }]);
});

it('refuses values that are not Hounsfield units, and warns of a window or an empty result', async () => {
  const mapped = (change) => volumeOn(scan, Float32Array.from(scan.data, change));
  for (const change of [(value) => value + 1024, (value) => value / 300])
    await expect(segmenter.segment(mapped(change))).rejects.toThrow('Hounsfield units');
  expect(
    await codesOf(
      mapped((_, i) => (i % 2) * 35 - 35),
      'narrow-window',
    ),
  ).toContain('nothing-found');
  expect(await codesOf(mapped((value) => Math.max(value, -85)))).toContain('windowed');
  await expect(segmenter.segment(mapped(() => 0))).rejects.toThrow('blank');
  await expect(segmenter.segment(mapped((value, i) => (i === 7 ? NaN : value)))).rejects.toThrow('NaN');
});

it('refuses or warns of a scan unlike those that the model was trained on', async () => {
  const stretched = volumeOn(
    scan,
    scan.data.map((value) => (value > 0 ? 4 * value : value)),
  );
  await expect(codesOf(stretched)).rejects.toThrow('--allow other-intensities');
  expect(await codesOf(stretched, 'other-intensities')).toContain('other-intensities');
  expect(await codesOf(drawBalls({ size: [36, 30, 9], spacing: [2, 2, 8] }).scan)).toContain('other-spacing');
});

it('finds the organs wherever they are in a long scan, with or without a window of its own', async () => {
  const long = drawBalls({ size: [36, 30, 120] });
  const { trainedOn, ...untold } = model.metadata.preprocessing;
  expect(trainedOn.organSpanMm).toBe(51);
  for (const [first, preprocessing] of [
    [0, { ...untold, trainedOn }],
    [40, { ...untold, window: null }],
  ]) {
    const [part, truth] = [long.scan, long.labels].map((volume) =>
      cropVolume(volume, { start: [0, 0, first], size: [36, 30, 80] }),
    );
    const searching = createSegmenter({ ...model, metadata: { ...model.metadata, preprocessing } });
    const { labels, findings } = await searching.segment(part);
    searching.dispose();
    expect(labels.affine).toEqual(part.affine);
    expect(Math.min(...diceOf(truth, labels, [1, 2]))).toBeGreaterThan(0.8);
    expect(findings).toMatchObject([{ code: 'longer-than-grid', severity: 'note' }]);
  }
  await expect(segmenter.segment({ ...scan, affine: scalingAffine([800, 800, 800]) })).rejects.toThrow(
    'is in mm',
  );
});

it('leaks no tensor, even when cancelled', async () => {
  const before = tf.memory().numTensors;
  const another = createSegmenter(model);
  await another.segment(drawBalls({ turn: 0.3 }).scan);
  const controller = new AbortController();
  const onProgress = ({ stage }) => stage === 'labelling' && controller.abort();
  await expect(another.segment(scan, { signal: controller.signal, onProgress })).rejects.toThrow('aborted');
  another.dispose();
  expect(tf.memory().numTensors).toBe(before);
});

it('refuses a model that is not whole', () => {
  const load = (change) => () => createSegmenter({ ...model, metadata: { ...model.metadata, ...change } });
  expect(load({ task: 'aneurysm' })).toThrow('"aneurysm"');
  expect(load({ labels: ['background', 'liver'] })).toThrow('2 labels for 3 classes');
  expect(load({ preprocessing: { ...model.metadata.preprocessing, points: -1 } })).toThrow('at points');
  expect(load({ preprocessing: { ...model.metadata.preprocessing, piont: 1 } })).toThrow('"piont"');
  expect(load({ architecture: { ...model.metadata.architecture, width: 4 } })).toThrow('do not fit');
});
