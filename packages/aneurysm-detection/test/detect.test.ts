import { setTimeout } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { resampleVolume, resampleWithin } from '@tomokit/transforms';
import {
  coveringGrid,
  cropVolume,
  distanceBetween,
  labelMapOn,
  reorientLike,
  scalingAffine,
  volumeOn,
} from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';
import { createDetector, findDetections, initAneurysmModel } from '../src/index.js';
import { measureLevels } from '../src/levels.js';
import { chooseWindow } from '../src/window.js';
import { brightnessModel, detect, inside, paint, recipeWith, vesselCase } from './scans.js';
import * as tf from '@tensorflow/tfjs-core';

beforeAll(() => useTestBackend());

const balls = [
  { centre: [12, 9, 7], radiusMm: 4 },
  { centre: [3, 22, 16], radiusMm: 2.5 },
];
const ballsAt = (point) => (inside(balls, point) ? 500 : 100);
const oblique = Float64Array.of(0.48, -0.168, 0, 0, 0.14, 0.576, 0, -3, 0, 0, 0.7, 0, 0, 0, 0, 1);
const scan = paint([45, 51, 33], oblique, ballsAt);
const smallTiles = { tileVoxels: 16, marginVoxels: 2 };

describe('detect', () => {
  it.each([
    ['vessel-contrast', 0.4375, 0.8],
    ['min-max', 0.5, 0.4],
  ])('places and sizes balls in an oblique scan, with %s scaling', async (scaling, level, voxelMm) => {
    const before = tf.memory().numTensors;
    const model = decodeModel(encodeModel(brightnessModel(level, { ...smallTiles, scaling, voxelMm })));
    const { detections, findings } = await detect(model, scan);
    expect(detections).toHaveLength(2);
    detections.sort((a, b) => b.sizeMm - a.sizeMm);
    detections.forEach(({ centre, sizeMm }, i) => {
      expect(distanceBetween(centre, balls[i].centre)).toBeLessThan(0.15);
      expect(Math.abs(sizeMm - 2 * balls[i].radiusMm)).toBeLessThan(0.25);
    });
    expect(findings.map(({ code }) => code)).toContain('untrained-model');
    expect(tf.memory().numTensors).toBe(before);
  });

  it("gives the same answer in all 48 axis orders, on the input's grid", async () => {
    const small = paint([9, 12, 10], scalingAffine([2, 2.1, 2.2]), ballsAt);
    const detector = createDetector(brightnessModel(0.4, { ...smallTiles, voxelMm: 1.9 }));
    const expected = await detector.detect(small);
    expect(expected.detections).toHaveLength(2);
    for (const order of ['012', '021', '102', '120', '201', '210'])
      for (let flips = 0; flips < 8; flips++) {
        const from = [...order].map(Number);
        const affine = scalingAffine([0, 0, 0]);
        from.forEach((world, axis) => {
          const stepMm = small.affine[5 * world];
          const flipped = (flips >> axis) & 1;
          affine[4 * world + axis] = flipped ? -stepMm : stepMm;
          affine[4 * world + 3] = flipped * stepMm * (small.size[world] - 1);
        });
        const size = from.map((world) => small.size[world]);
        const { detections, probability, searched } = await detector.detect(paint(size, affine, ballsAt));
        for (const output of [probability, searched]) expect(output).toMatchObject({ size, affine });
        expect(
          largestDifference(reorientLike(probability, small).data, expected.probability.data),
        ).toBeLessThan(1e-5);
        const flat = (list) => list.flatMap(({ centre, sizeMm }) => [...centre, sizeMm]);
        expect(largestDifference(flat(detections), flat(expected.detections))).toBeLessThan(1e-6);
      }
    detector.dispose();
  });

  it('keeps as many tensors and as much memory over 100 predictions', { tags: 'long' }, async () => {
    setFlagsFromString('--expose-gc');
    const { scan: vessels } = vesselCase(1);
    const collect = runInNewContext('gc');
    const detector = createDetector(
      initAneurysmModel({
        preset: recipeWith('tiny', {
          network: { baseWidth: 2 },
          processing: { tileVoxels: 14, marginVoxels: 3, voxelMm: 4 },
        }),
      }),
    );
    const after = async (runs) => {
      // Scans of several sizes, so that nothing kept for each shape goes unnoticed.
      for (let run = 0; run < runs; run++)
        await detector.detect(
          cropVolume(vessels, { start: [0, 0, 0], size: [34 - (run % 17), 30 - (run % 7), 16] }),
        );
      for (let pass = 0; pass < 2; pass++) await setTimeout(10, collect());
      const { heapUsed, external } = process.memoryUsage();
      return { tensors: tf.memory().numTensors, bytes: heapUsed + external };
    };
    const [early, late] = [await after(10), await after(90)];
    detector.dispose();
    expect(late.tensors).toBe(early.tensors);
    // Keeping one scan of each run would add 4 MB.
    expect(late.bytes - early.bytes).toBeLessThan(3e6);
  });

  it('refuses scans, options and models that cannot be right', async () => {
    const model = brightnessModel(0.5, smallTiles);
    const withMetadata = (changes) => ({ ...model, metadata: { ...model.metadata, ...changes } });
    await expect(
      detect(
        model,
        volumeOn(
          scan,
          scan.data.map(() => 7),
        ),
      ),
    ).rejects.toThrow('constant');
    await expect(detect(model, volumeOn(scan, scan.data.with(5, NaN)))).rejects.toThrow('NaN');
    await expect(detect(model, { ...scan, affine: scalingAffine([500, 500, 500]) })).rejects.toThrow(
      'millimetres',
    );
    await expect(detect(model, scan, { threshold: 50 })).rejects.toThrow('threshold');
    await expect(detect(model, scan, { signal: AbortSignal.abort() })).rejects.toThrow('abort');
    expect(() => createDetector(withMetadata({ task: 'organs' }))).toThrow('aneurysm model');
    const preprocessing = { ...model.metadata.preprocessing, voxelMm: 0 };
    expect(() => createDetector(withMetadata({ preprocessing }))).toThrow('voxelMm');
    expect(() => initAneurysmModel({ preset: 'constructor' })).toThrow('paper, default, large, tiny');
  });
});

it('leaves a ramp where it is in the world, onto the grid of the network and back', async () => {
  const ramp = ([x, y, z]) => x + 2 * y - 3 * z;
  const source = paint([21, 18, 15], oblique, ramp);
  const inner = (volume) =>
    cropVolume(volume, { start: [3, 3, 3], size: volume.size.map((n) => n - 6) }).data;
  for (const voxelMm of [0.4, 0.9]) {
    const grid = coveringGrid(source, [voxelMm, voxelMm, voxelMm]);
    const there = await resampleVolume(source, { grid });
    expect(largestDifference(inner(there), inner(paint(grid.size, grid.affine, ramp)))).toBeLessThan(1e-4);
    const back = resampleWithin(there, labelMapOn(source, new Uint8Array(source.data.length).fill(1)));
    expect(largestDifference(inner(back), inner(source))).toBeLessThan(1e-4);
  }
});

it('anchors the window on arteries and tissue, whatever the scale, outliers or empty space', () => {
  const { scan } = vesselCase(1);
  const windowOf = (volume) => chooseWindow(measureLevels(volume), 'vessel-contrast');
  const [low, high] = windowOf(scan);
  expect(Math.abs(low + 0.125 * (high - low) - 110)).toBeLessThan(3);
  expect(Math.abs(low + 0.75 * (high - low) - 515)).toBeLessThan(6);
  const rescaled = windowOf(
    volumeOn(
      scan,
      scan.data.map((value) => value / 100 - 3),
    ),
  );
  expect(largestDifference(rescaled, [low / 100 - 3, high / 100 - 3])).toBeLessThan(1e-4);
  const spiked = windowOf(
    volumeOn(
      scan,
      scan.data.map((value, i) => (i % 5000 ? value : 1e6)),
    ),
  );
  expect(largestDifference(spiked, [low, high])).toBeLessThan(3);
  const padded = new Float32Array(4 * scan.data.length);
  padded.set(scan.data);
  const inAir = windowOf(volumeOn({ ...scan, size: [40, 40, 4 * 28] }, padded));
  expect(largestDifference(inAir, [low, high])).toBeLessThan(15);
});

it('scores a component by the level at which the least volume is left', () => {
  const values = [0.5, 1, 0.625, 0, 1, 0.25, 0.75, 0.875];
  const map = paint([8, 1, 1], scalingAffine([2, 1, 1]), ([x]) => values[x / 2]);
  const found = (minVolumeMm3) =>
    findDetections(map, { threshold: 0.5, minVolumeMm3 }).map(({ centre, score }) => [centre[0], score]);
  expect(found(0)).toEqual([
    [2, 0.999],
    [8, 0.999],
    [13, 0.875],
  ]);
  expect(found(4)).toEqual([
    [13, 0.75],
    [2, 0.625],
  ]);
});

it('ranks saturated detections by their volume, and keeps each at the thresholds up to its score', () => {
  const values = [1, 1, 0, 0.6, 1, 1, 1, 1, 1, 1, 1, 1, 0, 1, 0.9995, 1, 1, 0, 0.998, 0.998];
  const map = paint([values.length, 1, 1], scalingAffine([1, 1, 1]), ([x]) => values[x]);
  const scoresAt = (threshold) =>
    findDetections(map, { threshold, minVolumeMm3: 2 }).map(({ score }) => score);
  expect(largestDifference(scoresAt(0.5), [0.99975, 0.9995, 0.999, 0.998])).toBeLessThan(1e-7);
  for (const threshold of [0.7, 0.9985, 0.999])
    expect(scoresAt(threshold)).toEqual(scoresAt(0.5).filter((score) => score >= threshold));
  expect(scoresAt(1)).toEqual([1, 1, 1]);
});

it('refuses at once what cannot fit in the memory, and leaves a scan as it was', async () => {
  const model = brightnessModel(0.5, smallTiles);
  const large = volumeOn(
    { size: [400, 400, 300], affine: scalingAffine([0.5, 0.5, 0.5]) },
    new Int16Array(48e6),
  );
  const options = { memoryLimitBytes: 2 ** 29 };
  await expect(detect(model, large, { ...options, onProgress: expect.unreachable })).rejects.toMatchObject({
    code: 'too-large',
    message: expect.stringMatching(/400×400×300 voxels needs about \d{3} MiB.*512 MiB/),
  });
  const spiked = volumeOn(scan, scan.data.with(5, 1e5));
  await detect(model, spiked, {
    ...options,
    mask: labelMapOn(scan, new Uint8Array(scan.data.length).fill(1, 3)),
  });
  expect(spiked.data).toEqual(scan.data.with(5, 1e5));
});
