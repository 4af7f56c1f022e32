import * as tf from '@tensorflow/tfjs-core';
import { largestDifference } from '@tomokit/testing';
import { testBackends, useTestBackend } from '@tomokit/testing/backends';
import { createRandom, cropVolume, labelMapOn, scalingAffine, volumeOn } from '@tomokit/volume';
import { voxelAt } from '@tomokit/volume/internal';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  applyIntensityStep,
  augmentPatch,
  cropFieldOfView,
  drawAugmentation,
  intensityStatistics,
  mirrorVolume,
  nnUnetAugmentation,
} from '../src/index.js';
import scipy from './fixtures/scipy.json';

const few = volumeOn(
  { size: [6, 4, 6], affine: scalingAffine([1, 1, 1]) },
  Int16Array.from(scipy.image.slice(0, 144)),
);
const fewLabels = labelMapOn(few, Uint8Array.from(scipy.labels));

// Each channel holds one of a voxel's indices, and the label all three, so a patch says where it was read.
const grid = {
  size: [30, 28, 12],
  affine: Float64Array.of(0, -1, 0, 9, 1, 0, 0, 4, 0, 0, 2.5, -7, 0, 0, 0, 1),
};
const labels = labelMapOn(
  grid,
  new Uint16Array(30 * 28 * 12).map((_, i) => i),
);
const channels = [0, 1, 2].map((axis) =>
  volumeOn(
    grid,
    labels.data.map((i) => voxelAt(i, grid.size)[axis]),
  ),
);
const subject = { channels, labels };
const box = { start: [10, 10, 4], size: [10, 8, 4] };
const draw = (seed, steps) =>
  JSON.parse(JSON.stringify(drawAugmentation(createRandom(seed), { channels: 3, ...steps })));

describe.each(testBackends)('on %s', (backend) => {
  beforeAll(() => useTestBackend(backend));

  it('moves channels and labels together, from a draw that went through JSON', async () => {
    const steps = {
      rotation: { degrees: 20 },
      scale: { range: [0.8, 1.2] },
      spline: { displacementMm: 0.5 },
      mirror: { axes: 'xyz' },
    };
    const { numTensors } = tf.memory();
    for (let seed = 0; seed < 4; seed++) {
      const patch = await augmentPatch(subject, box, draw(seed, steps));
      expect(patch.labels.data).toBeInstanceOf(Uint16Array);
      expect(patch.labels.data).not.toEqual(cropVolume(labels, box).data);
      for (const [axis, { data }] of patch.channels.entries())
        expect(
          largestDifference(
            data,
            patch.labels.data.map((i) => voxelAt(i, grid.size)[axis]),
          ),
        ).toBeLessThan(0.501);
    }
    expect(tf.memory().numTensors).toBe(numTensors);
  });

  it("turns within its limit and scales along the scan's own axes", async () => {
    const steps = { rotation: { degrees: [0, 0, 30] }, scale: { range: [1.25, 1.25], axes: 'xy' } };
    for (let seed = 0; seed < 4; seed++) {
      const [xs, ys, zs] = (await augmentPatch(subject, box, draw(seed, steps))).channels.map(
        ({ data }) => data,
      );
      expect(largestDifference(zs, cropVolume(channels[2], box).data)).toBeLessThan(1e-4);
      expect(Math.hypot(xs[1] - xs[0], ys[1] - ys[0])).toBeCloseTo(1.25, 3);
      expect(Math.abs(Math.atan2(ys[1] - ys[0], xs[1] - xs[0]))).toBeLessThan(Math.PI / 6);
    }
  });

  const values = [...few.data];
  const { min, max, mean, deviation } = intensityStatistics(few);
  function gamma(sign) {
    const bent = values.map((x) => sign * (Math.abs(x - (sign > 0 ? min : max)) / (max - min)) ** 1.4);
    const now = intensityStatistics(volumeOn(few, Float64Array.from(bent)));
    return bent.map((x) => mean + ((x - now.mean) * deviation) / now.deviation);
  }
  it.each([
    ['blur', 0.8, scipy.blurred],
    ['brightness', 1.2, values.map((x) => 1.2 * x)],
    ['offset', -3, values.map((x) => x - 3)],
    ['contrast', 1.25, values.map((x) => Math.min(Math.max(mean + 1.25 * (x - mean), min), max))],
    ['gamma', 1.4, gamma(1)],
    ['invertedGamma', 1.4, gamma(-1)],
    ['lowResolution', [1, 1, 1 / 6], values.map((_, i) => values[72 + (i % 24)])],
    [
      'sliceThickness',
      0.5,
      values.map((x, i) => (values[i - 24] + values[i + 24]) / 2 || (i < 24 || i >= 120 ? x : 0)),
    ],
  ])('%s follows its definition', async (name, amount, expected) => {
    expect(largestDifference((await applyIntensityStep(few, { name, amount })).data, expected)).toBeLessThan(
      2e-3,
    );
  });

  it('keeps the random steps within their amounts', async () => {
    const change = async (image, name, amount, labels = fewLabels) =>
      (await applyIntensityStep(image, { name, amount, seed: 5 }, { labels })).data.map(
        (x, i) => x - image.data[i],
      );
    const noise = intensityStatistics(volumeOn(grid, await change(channels[0], 'noise', 2)));
    expect([noise.mean, noise.deviation]).toEqual([expect.closeTo(0, 0.5), expect.closeTo(2, 0.7)]);
    const shifts = await change(few, 'labelContrast', 9);
    const shiftOf = (label) => shifts[fewLabels.data.indexOf(label)];
    expect(largestDifference(shifts, [...fewLabels.data].map(shiftOf))).toBeLessThan(1e-4);
    expect([0, 1, 2, 3].map((label) => Math.ceil(Math.abs(shiftOf(label)) / 9))).toEqual([0, 1, 1, 1]);
    const logs = (await change(few, 'biasField', 0.3)).map((x, i) =>
      Math.abs(Math.log1p(x / (values[i] - min) || 0)),
    );
    expect(Math.ceil(Math.max(...logs) / 0.3)).toBe(1);
    expect((await change(few, 'lesions', 9)).some(Boolean)).toBe(true);
  });
});

it('mirrors along any axes', () => {
  for (const axes of ['', 'x', 'y', 'z', 'xy', 'xz', 'yz', 'xyz']) {
    const from = voxelAt(mirrorVolume(labels, axes).data[1 + 30 * (2 + 28 * 3)], grid.size);
    expect(from).toEqual(
      [1, 2, 3].map((i, axis) => (axes.includes('xyz'[axis]) ? grid.size[axis] - 1 - i : i)),
    );
  }
});

it('ends the field of view in the channels and the labels alike', async () => {
  const patch = await augmentPatch(subject, box, draw(3, { fieldOfView: {} }));
  expect(patch.labels.data).toContain(0);
  expect([...patch.channels[0].data].map(Boolean)).toEqual([...patch.labels.data].map(Boolean));
});

it("takes each of nnU-Net's steps as often as it does", () => {
  const random = createRandom(1);
  const draws = Array.from({ length: 2000 }, () =>
    drawAugmentation(random, { channels: 1, ...nnUnetAugmentation([64, 64, 64]) }),
  );
  const share = (test) => draws.filter(test).length / draws.length;
  const shares = {
    noise: 0.1,
    blur: 0.1,
    brightness: 0.15,
    contrast: 0.15,
    lowResolution: 0.125,
    invertedGamma: 0.1,
    gamma: 0.3,
  };
  for (const [name, expected] of Object.entries(shares))
    expect(share(({ intensity }) => intensity[0].some((step) => step.name === name))).toBeCloseTo(
      expected,
      1.2,
    );
  expect([share(({ warp }) => warp), share(({ mirror }) => mirror.includes('y'))]).toEqual([
    expect.closeTo(0.36, 1.2),
    expect.closeTo(0.5, 1.2),
  ]);
});

it.each([
  [() => draw(1, { rotate: { degrees: 5 } }), /an augmentation must be one of/],
  [() => draw(1, { rotation: { probability: 0, angle: 5 } }), /a setting of rotation/],
  [() => draw(1, { rotation: {} }), /rotation.degrees/],
  [() => draw(1, { gamma: { range: [0, 2], probability: 0 } }), /gamma.range/],
  [() => draw(1, { mirror: { axes: [0, 1] } }), /letters of 'xyz'/],
  [() => draw(1, { mirror: true }), /an object such as/],
  [() => augmentPatch(subject, box, nnUnetAugmentation(box.size)), /what drawAugmentation gives/],
  [() => augmentPatch(subject, box, draw(1, { channels: 2 })), /drawn for 2 channels/],
  [() => augmentPatch({ channels: [few], labels }, box), /grids differ/],
  [() => augmentPatch({ channels, labels: channels[0] }, box), /a label map/],
])('names the mistake in %s', async (call, message) => {
  await expect(async () => call()).rejects.toThrow(message);
});

it('leaves a Buffer of voxels as it was', () => {
  const scan = volumeOn({ size: [4, 1, 1], affine: scalingAffine([1, 1, 1]) }, Buffer.from([1, 2, 3, 4]));
  expect(intensityStatistics(scan, { mask: labelMapOn(scan, Uint8Array.of(0, 0, 1, 1)) }).mean).toBe(3.5);
  expect([...cropFieldOfView(scan, { axis: 0, lost: [1, 0] }).data]).toEqual([0, 2, 3, 4]);
  expect([...scan.data]).toEqual([1, 2, 3, 4]);
});

it.each([
  ['rotation.degrees', { rotation: { probability: 0, degrees: 270 } }],
  ['rotation.degrees', { rotation: { probability: 0, degrees: [0, 0, -5] } }],
  ['spline.latticeNodes', { spline: { probability: 0, displacementMm: 2, latticeNodes: 4 } }],
])('refuses a bad %s though the step is not drawn', (name, steps) => {
  expect(() => draw(0, steps)).toThrow(name);
});
