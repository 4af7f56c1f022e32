import * as tf from '@tensorflow/tfjs-core';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { createHeadPhantom } from '@tomokit/phantoms';
import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { createRandom, distanceBetween, scalingAffine } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import {
  aneurysmAblation,
  aneurysmPresets,
  estimateAneurysmSteps,
  findDetections,
  joinAneurysmModels,
  paperNegatives,
  previewAneurysmPatches,
  sweepThresholds,
} from '../src/index.js';
import { brightnessModel, detect, paint, vesselCase } from './scans.js';

beforeAll(() => useTestBackend());

it("an ensemble gives the mean of its members' probabilities, and leaks nothing", async () => {
  const { scan } = vesselCase(1);
  const members = [0.3, 0.5, 0.8].map((level) =>
    brightnessModel(level, { tileVoxels: 32, marginVoxels: 2, voxelMm: 2 }),
  );
  const before = tf.memory().numTensors;
  const maps = [];
  for (const model of [decodeModel(encodeModel(joinAneurysmModels(members))), ...members])
    maps.push((await detect(model, scan)).probability.data);
  const [joined, a, b, c] = maps;
  expect(largestDifference(a, c)).toBeGreaterThan(0.5);
  expect(
    largestDifference(
      joined,
      a.map((value, i) => (value + b[i] + c[i]) / 3),
    ),
  ).toBeLessThan(1e-6);
  expect(tf.memory().numTensors).toBe(before);
});

it('a sweep gives what each threshold gives by itself', () => {
  const thresholds = [0.8, 0.7, 0.75, 0.9, 0.97, 1];
  const rounded = (found) =>
    found
      .map(({ centre, sizeMm, score }) => [score, sizeMm, ...centre].map((x) => x.toFixed(6)).join())
      .sort();
  for (let seed = 0; seed < 8; seed++) {
    const random = createRandom(seed);
    const map = paint([13, 9, 11], scalingAffine([0.7, 1.1, 1.3], [5, -3, 2]), () => random() ** (2 + seed));
    const expected = thresholds.map((threshold) =>
      rounded(findDetections(map, { threshold, minVolumeMm3: seed % 3 })),
    );
    expect(expected[1].length).toBeGreaterThan(1);
    expect(sweepThresholds(map, { thresholds, minVolumeMm3: seed % 3 }).map(rounded)).toEqual(expected);
  }
});

function differences(a, b, path = []) {
  if (typeof a !== 'object') return a === b ? [] : [`${path.at(-1)} ${b}`];
  return Object.keys(a).flatMap((key) => differences(a[key], b[key], [...path, key]));
}

it.each(Object.keys(aneurysmPresets))(
  "on the preset %s, each variant differs from Model0 as the paper's does",
  (name) => {
    const [model0, ...others] = aneurysmAblation(aneurysmPresets[name]).slice(0, 6);
    expect(others.map(({ recipe }) => differences(model0.recipe, recipe))).toEqual([
      ['crossEntropy 0', 'focal 1'],
      ['positiveCopies 5'],
      ['displacementMm 0'],
      ['vesselCount 50', 'parenchymaCount 50'],
      ['crossEntropy 0', 'kappa 1'],
    ]);
    expect(model0.recipe).toMatchObject({
      threshold: 0.5,
      sampling: {
        positiveCopies: 50,
        hardNegativeShare: 0,
        centres: { vesselCount: 100, parenchymaCount: 100 },
      },
      training: { losses: aneurysmPresets.paper.training.losses },
    });
    if (name === 'paper') expect(model0.recipe).toEqual(aneurysmPresets.paper);
  },
);

it("the paper's negatives keep 20 mm from every aneurysm", async () => {
  const annotated = vesselCase(2);
  const gaps = (await paperNegatives(annotated)).map((centre) =>
    distanceBetween(centre, annotated.aneurysms[0].centre),
  );
  expect(gaps.length).toBeGreaterThan(1);
  expect(Math.min(...gaps)).toBeGreaterThanOrEqual(20);
});

it("estimates the paper's steps for a cohort from those for a few cases", () => {
  // 100 epochs of 50 copies an aneurysm and 200 negatives a scan, in batches of 10.
  const few = { cases: 3, aneurysms: 2, steps: 10 * (2 * 50 + 3 * 200) };
  const steps = estimateAneurysmSteps(aneurysmPresets.paper, { cases: 78, aneurysms: 110 }, few);
  expect(steps).toBe(10 * (110 * 50 + 78 * 200));
});

it("a recipe sets the paper's skull strip and the spline's lattice, and its model keeps the strip", async () => {
  const { scan } = createHeadPhantom(createRandom(1), {
    fieldOfViewMm: [110, 118, 40],
    spacingMm: [2, 2, 2],
  });
  const keptMl = async (erosions) => {
    const processing = {
      skullStrip: { percentile: 80, erosions },
      tileVoxels: 32,
      marginVoxels: 2,
      voxelMm: 4,
    };
    return (await detect(decodeModel(encodeModel(brightnessModel(0.5, processing))), scan)).keptMl;
  };
  expect(await keptMl(4)).toBeLessThan(0.9 * (await keptMl(1)));

  const preset = structuredClone(aneurysmPresets.tiny);
  preset.sampling.warp.latticeNodes = 5;
  const [{ warp }] = await previewAneurysmPatches([{ name: 'a', load: () => vesselCase(1) }], {
    preset,
    count: 1,
  });
  expect(warp.displacementsMm).toHaveLength(3 * 5 ** 3);
});
