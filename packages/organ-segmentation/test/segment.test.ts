import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { largestDifference } from '@tomokit/testing';
import {
  axisCodes,
  cropVolume,
  reorientLike,
  resampleLabels,
  scalingAffine,
  spacingMm,
  volumeOn,
} from '@tomokit/volume';
import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';
import { createSegmenter, initOrganModel, trainOrganModel } from '../src/index.js';
import { ballPreset, balls, caseOf, diceOf, drawBalls, restore } from './scans.js';

const { scan, labels: truth } = drawBalls();
const codesOf = async (scan, by = segmenter) => (await by.segment(scan)).findings.map(({ code }) => code);
let model, segmenter, result;

beforeAll(async () => {
  await useBackend('simd', { threads: 1 });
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

it('gives the same labels in any axis order', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
      fc.tuple(fc.boolean(), fc.boolean(), fc.boolean()),
      async (from, flips) => {
        const stored = restore(scan, from, flips);
        const { labels } = await segmenter.segment(stored);
        expect(labels.affine).toEqual(stored.affine);
        expect(largestDifference(reorientLike(labels, scan).data, result.labels.data)).toBe(0);
      },
    ),
    { seed: 1, numRuns: 8 },
  );
});

it('labels an oblique scan on its own voxels', async () => {
  const oblique = drawBalls({ turn: 0.5 });
  const { labels } = await segmenter.segment(oblique.scan);
  expect(labels.affine).toEqual(oblique.scan.affine);
  expect(Math.min(...diceOf(oblique.labels, labels, [1, 2]))).toBeGreaterThan(0.8);
});

it('labels at exactly the spacing asked for, in the same place and axis order', async () => {
  const stored = restore(scan, [1, 2, 0], [true, false, false]);
  const { labels } = await segmenter.segment(stored, { spacingMm: 0.7 });
  expect(largestDifference(spacingMm(labels.affine), [0.7, 0.7, 0.7])).toBeLessThan(1e-9);
  expect(axisCodes(labels.affine)).toEqual(axisCodes(stored.affine));
  expect(Math.min(...diceOf(result.labels, resampleLabels(labels, scan), [1, 2]))).toBeGreaterThan(0.97);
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

it('warns of values that are not Hounsfield units, and of an empty result', async () => {
  const mapped = (change) => volumeOn(scan, Float32Array.from(scan.data, change));
  expect(await codesOf(mapped((value) => value + 1024))).toContain('not-hounsfield');
  expect(await codesOf(mapped((value) => value / 300))).toEqual(['not-hounsfield', 'nothing-found']);
  expect(await codesOf(mapped((value) => Math.max(value, -85)))).toContain('windowed');
  await expect(segmenter.segment(mapped((value, i) => (i === 7 ? NaN : value)))).rejects.toThrow('NaN');
});

it('warns of a scan that is longer than the grid, unless windows cover it', async () => {
  const long = drawBalls({ size: [36, 30, 50] }).scan;
  const fixed = createSegmenter(initOrganModel({ preset: ballPreset({ preprocessing: { window: null } }) }));
  expect((await fixed.segment(long)).findings[0]).toMatchObject({
    code: 'longer-than-grid',
    severity: 'warning',
  });
  expect((await segmenter.segment(long)).findings[0]).toMatchObject({
    code: 'longer-than-grid',
    severity: 'note',
  });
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
  expect(load({ architecture: { ...model.metadata.architecture, width: 4 } })).toThrow('do not fit');
});
