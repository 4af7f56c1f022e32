import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { largestDifference } from '@tomokit/testing';
import { diceCrossEntropy } from '@tomokit/training';
import { createRandom, reorientLike, resampleLabels, spacingMm, volumeOn } from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';
import { softDiceLoss } from '../src/dice-loss.js';
import {
  countOrganParameters,
  initOrganModel,
  organAblation,
  previewOrganSamples,
  trainOrganModel,
} from '../src/index.js';
import { baselineKinds, baselinePreset, caseOf, diceOf, drawBalls, restore, segmentOnce } from './scans.js';

const labelled = drawBalls();
const { scan, labels: truth } = labelled;
const cases = [caseOf(labelled)];
const leastDice = (a, b) => Math.min(...diceOf(a, b, [1, 2]));

beforeAll(() => useBackend('simd', { threads: 1 }));

it("sizes each row of the ablation as the paper's Table 1 does", () => {
  const millions = { '2D U-Net': 1.36, '3D U-Net': 4.08, 'SwinUNETR-V2': 18.35, ImPulSe: 33.28 };
  expect(organAblation).toHaveLength(8);
  for (const { name, preset, tiny } of organAblation) {
    const count = countOrganParameters(initOrganModel({ preset }));
    expect(Math.abs(count / 1e6 / (millions[name] ?? 1.26) - 1)).toBeLessThan(0.005);
    expect(countOrganParameters(initOrganModel({ preset: tiny }))).toBeLessThan(count / 2);
  }
});

describe.each(baselineKinds)('%s', (kind) => {
  let model, result;

  beforeAll(async () => {
    const training = kind === 'unet-3d' ? { loss: 'dice' } : {};
    model = decodeModel(
      encodeModel(await trainOrganModel(cases, { preset: baselinePreset(kind, { training }) })),
    );
    result = await segmentOnce(model, scan);
  });

  it('learns two organs, and measures them', () => {
    expect(leastDice(truth, result.labels)).toBeGreaterThan(0.85);
    expect(result.volumes.map(({ name }) => name)).toEqual(['bright', 'dim']);
    expect(result.findings).toEqual([]);
  });

  it('gives the same labels in another axis order and when dense, and leaks nothing', async () => {
    const before = tf.memory().numTensors;
    const { labels } = await segmentOnce(model, restore(scan, [2, 0, 1], [true, false, true]));
    expect(largestDifference(reorientLike(labels, scan).data, result.labels.data)).toBe(0);
    expect(
      leastDice((await segmentOnce(model, scan, { dense: true })).labels, result.labels),
    ).toBeGreaterThan(0.999);
    expect(tf.memory().numTensors).toBe(before);
  });

  it('labels an oblique scan, and at another spacing', async () => {
    const oblique = drawBalls({ turn: 0.4 });
    expect(leastDice(oblique.labels, (await segmentOnce(model, oblique.scan)).labels)).toBeGreaterThan(0.75);
    const { labels } = await segmentOnce(model, scan, { spacingMm: 1 });
    expect(spacingMm(labels.affine)).toEqual([1, 1, 1]);
    expect(leastDice(result.labels, resampleLabels(labels, scan))).toBeGreaterThan(0.9);
  });

  it('leaves no voxel out between its patches', async () => {
    const constant = structuredClone(model);
    constant.weights[`${kind === 'impulse' ? 'decoder' : 'unet'}.output.bias`].data[2] = 1e6;
    for (const tilt of [{ size: [51, 43, 37] }, { turn: 0.5, shear: 0.2 }, { size: [9, 7, 2] }]) {
      const { labels } = await segmentOnce(constant, drawBalls(tilt).scan);
      expect(labels.data.every((label) => label === 2)).toBe(true);
    }
  });

  it('refuses a scan that is not in Hounsfield units', async () => {
    const shifted = volumeOn(
      scan,
      scan.data.map((value) => value + 1024),
    );
    await expect(segmentOnce(model, shifted)).rejects.toThrow('Hounsfield units');
  });

  it('previews patches that lie where they say, with their own labels', async () => {
    const samples = await previewOrganSamples(cases, { preset: baselinePreset(kind), steps: 4 });
    const patches = samples.flatMap(({ patches }) => patches);
    for (const { image, labels } of patches) {
      expect(labels.data).toEqual(resampleLabels(truth, image).data);
      expect(image.size[2]).toBe({ 'unet-2d': 1, 'unet-3d': 12, impulse: 20 }[kind]);
    }
    const bright = patches.flatMap(({ image, labels }) => [
      ...image.data.filter((_, i) => labels.data[i] === 1),
    ]);
    expect(bright.filter((code) => code > 200).length / bright.length).toBeGreaterThan(0.7);
  });
});

it('refuses a patch that its network cannot take', () => {
  const init = (preprocessing) => () =>
    initOrganModel({ preset: baselinePreset('unet-3d', { preprocessing }) });
  expect(init({ patchVoxels: [24, 20, 11] })).toThrow('multiples of 2');
  expect(init({ marginVoxels: [2, 2, 6] })).toThrow('leaves nothing');
  expect(init({ points: 5 })).toThrow('"points"');
});

it.each([{}, { ignore: 9, unlabelled: [2] }])(
  'leaves the cross-entropy out of the Dice loss, with %o',
  (partial) => {
    const random = createRandom(1);
    const rows = Array.from({ length: 40 }, () => [0, 1, 2, 3].map(() => 4 * random()));
    const labels = Int32Array.from(rows, (_, n) => [0, 1, 3, partial.ignore ?? 2][n % 4]);
    const entropies = rows.flatMap((row, n) => {
      if (labels[n] === partial.ignore) return [];
      const sum = (classes) => classes.reduce((total, k) => total + Math.exp(row[k]), 0);
      return -Math.log(sum(labels[n] ? [labels[n]] : [0, ...(partial.unlabelled ?? [])]) / sum([0, 1, 2, 3]));
    });
    const [dice, both] = [softDiceLoss, diceCrossEntropy].map((loss) =>
      tf.tidy(() => loss(tf.tensor2d(rows), labels, partial).dataSync()[0]),
    );
    expect(dice).toBeCloseTo(both - entropies.reduce((a, b) => a + b) / entropies.length, 5);
  },
);
