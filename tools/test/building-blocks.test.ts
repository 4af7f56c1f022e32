// The method packages keep the conventions of docs/api.md: for a JavaScript user's slips, for progress and for cancelling.
import * as tf from '@tensorflow/tfjs-core';
import { register } from '@tomokit/backend-simd';
import { measureSpeed, useBackend } from '@tomokit/backends';
import * as ops from '@tomokit/ops3d';
import * as sampler from '@tomokit/patch-sampler';
import * as phantoms from '@tomokit/phantoms';
import * as cloud from '@tomokit/pointcloud-features';
import { stripSkull } from '@tomokit/skullstrip';
import * as deform from '@tomokit/spline-deform';
import { useTestBackend } from '@tomokit/testing/backends';
import * as transforms from '@tomokit/transforms';
import { createRandom, createVolume, isTomokitError, scalingAffine } from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';

const random = createRandom(1);
const grid = { size: [12, 12, 12], affine: scalingAffine([1, 1, 1]), space: 'RAS' };
const scan = createVolume(
  Float32Array.from({ length: 12 ** 3 }, () => 500 * random()),
  grid,
);
const centre = [6, 6, 6];
const patch = { centre, sideVoxels: 4, voxelMm: 1 };
const warp = deform.drawWarp(random);
const aneurysms = [{ centre, radiusMm: 2 }];
const tiling = { tileVoxels: 8, marginVoxels: 1 };
const same = (tile) => tile;

async function expectRefusal(call, cause: string, code = 'bad-argument') {
  const before = tf.memory().numTensors;
  const error = await (async () => call())().then(() => 'no error', same);
  expect(isTomokitError(error), `${call}: ${error}`).toBe(true);
  expect([error.code, error.message]).toEqual([code, expect.stringContaining(cause)]);
  expect(tf.memory().numTensors).toBe(before);
}

it('says to choose a backend, if there is none', async () => {
  for (const call of [
    () => stripSkull(scan),
    () => deform.warpPatch(scan, patch),
    () => sampler.predictTiled(scan, same),
    () => cloud.findContours(scan),
    () => ops.createVariables({ bias: { shape: [1], data: Float32Array.of(1) } }),
    measureSpeed,
  ]) {
    const refusal = { code: 'backend', message: expect.stringContaining('useBackend') };
    await expect((async () => call())()).rejects.toMatchObject(refusal);
  }
});

describe('with a backend', () => {
  let x, filter, disposed;
  beforeAll(async () => {
    await useTestBackend();
    [x, filter, disposed] = [tf.ones([1, 4, 4, 4, 1]), tf.ones([3, 3, 3, 1, 1]), tf.ones([1, 4, 4, 4, 1])];
    disposed.dispose();
  });

  it('refuses a promise, a path, a tensor or nothing as any first argument', async () => {
    const functions = Object.entries({
      ...ops,
      ...deform,
      ...sampler,
      ...transforms,
      ...cloud,
      ...phantoms,
      stripSkull,
      useBackend,
    });
    // These read a later argument first, or only once they are iterated.
    const needsMore = [
      'addLesions',
      'addNoise',
      'applyIntensityStep',
      'applyVesselContrast',
      'cropFieldOfView',
      'drawLesion',
      'drawVesselContrast',
      'resampleSlabs',
    ];
    for (const [name, call] of functions) {
      if (needsMore.includes(name)) continue;
      if (typeof call !== 'function' || ['HardNegatives', 'splineWeights', 'untaped'].includes(name))
        continue;
      const takesTensor = name in ops && name !== 'volumeToTensor';
      for (const wrong of [Promise.resolve(scan), 'scan.nii', takesTensor ? scan : x, null])
        await expectRefusal(
          Object.assign(() => call(wrong), { toString: () => `${name}(${wrong})` }),
          '',
        );
    }
  });

  it('refuses a seed, options or nothing as a generator', async () => {
    for (const wrong of [1, { seed: 1 }, undefined])
      for (const call of [
        () => deform.drawWarp(wrong),
        () => sampler.selectCentres(scan, wrong),
        () => sampler.drawEpoch([], wrong),
        () => new sampler.HardNegatives().draw(wrong),
        () => phantoms.createHeadPhantom(wrong),
        () => phantoms.createAbdomenPhantom(wrong),
        () => phantoms.renderArteries(scan, wrong),
        () => phantoms.graftAneurysm(scan, wrong, { diameterMm: 3 }),
      ])
        await expectRefusal(call, 'createRandom');
  });

  it.each([
    ['await it', () => stripSkull(Promise.resolve(scan))],
    ['an object such as', () => stripSkull(scan, 'paper')],
    ['depthMm must be a number from 0 to 50, not NaN', () => stripSkull(scan, { depthMm: NaN })],
    ['an object such as', () => useBackend('simd', 2)],
    ['an object such as', () => register(2)],
    ['{ bias }', () => ops.conv3d(x, filter, 2, 'same')],
    ['{ bias }', () => ops.conv3d(x, filter, x)],
    ["'same', 'valid'", () => ops.conv3d(x, filter, { padding: 'SAME' })],
    ["'same', 'valid'", () => ops.conv3d(x, filter, { padding: 'foo' })],
    ['filter must be a tf.Tensor', () => ops.conv3d(x)],
    ['was disposed', () => ops.maxPool3d(disposed)],
    ['border must be one of', () => ops.filterAxis(x, [1], { axis: 1, border: 'reflect' })],
    ['the taps', () => ops.filterAxis(x, filter, { axis: 1, border: 'zero' })],
    ['epsilon', () => ops.batchNorm(x, { scale: x, offset: x })],
    [
      'outside must be one of',
      () => tf.tidy(() => ops.resampleAffine(tf.squeeze(x, [0]), { ...grid, outside: 'zeros' })),
    ],
    ['the patch must be', () => deform.warpPatch(scan, warp, patch)],
    ['what drawWarp gives', () => deform.warpPatch(scan, patch, random)],
    ['what drawWarp gives', () => deform.carryPoint(centre, patch)],
    ['after the patch', () => deform.warpPatch(scan, { ...patch, warp })],
    ['voxelMm', () => deform.warpPatch(scan, { ...patch, voxelMm: [1, 1, 1] })],
    ['radiusMm', () => deform.carrySphere({ centre, radius: 2 }, patch, warp)],
    ['in the patch', () => sampler.readLabelledPatch({ scan, aneurysms }, patch, warp)],
    ['aneurysms must be an array', () => sampler.readLabelledPatch({ scan }, patch)],
    ['each point of avoid', () => sampler.selectCentres(scan, random, { avoid: aneurysms })],
    ['spacingMm', () => sampler.selectCentres(scan, random, { spacingMm: [1, 1, 1] })],
    ['parenchymaPercentiles', () => sampler.selectCentres(scan, random, { parenchymaPercentiles: [80, 20] })],
    ['`positive`', () => sampler.drawEpoch([sampler.selectCentres(scan, random)], random)],
    ['probability', () => new sampler.HardNegatives().record(0, centre, NaN)],
    ['model.predict', () => sampler.predictTiled(scan, { predict: same })],
    ["the model's result", () => sampler.predictTiled(scan, () => undefined, tiling)],
    ['channels last', () => sampler.predictTiled(scan, (tile) => tf.reshape(tile, [1, 8, 4, 4, 4]), tiling)],
    ["toInput's result", () => sampler.predictTiled(scan, same, { toInput: same })],
    ['pointPositions', async () => cloud.describeSurf(scan, await cloud.findContours(scan))],
    ['flat array', () => cloud.describeSurf(scan, [centre, centre, centre])],
    ['spacingMm', () => cloud.describeSurf(scan, centre, { spacingMm: NaN })],
    ['an object such as', () => phantoms.createHeadPhantom(random, 2)],
    ['spacingMm must be [x, y, z]', () => phantoms.createAbdomenPhantom(random, { spacingMm: 3 })],
    ['[least, most]', () => phantoms.createHeadPhantom(random, { diameterMm: 5 })],
    ['an object such as', () => phantoms.graftAneurysm(scan, random)],
    ['round or irregular', () => phantoms.graftAneurysm(scan, random, { diameterMm: 3, shape: 'lobed' })],
    ["look's noise", () => phantoms.renderArteries(scan, random, { look: { noise: NaN } })],
  ])('names the cause: %s', (cause, call) => expectRefusal(call, cause));

  describe.each(
    Object.entries({
      stripSkull: (task) => stripSkull(scan, { assumeSkull: true, ...task }),
      predictTiled: (task) => sampler.predictTiled(scan, same, { ...tiling, batchSize: 3, ...task }),
      predictLabels: (task) =>
        sampler.predictLabels([scan, scan], same, {
          tileVoxels: 12,
          blend: 'hann',
          mirrorAxes: [1],
          ...task,
        }),
      cannyEdges: (task) => cloud.cannyEdges(scan, task),
      findContours: (task) => cloud.findContours(scan, task),
      describeSurf: (task) => cloud.describeSurf(scan, [...centre, 3, 4, 5], task),
    }),
  )('%s', (_, run) => {
    it('counts up to its total, and can be cancelled before it starts or at any report', async () => {
      const reports = [];
      await run({ onProgress: (progress) => reports.push(progress) });
      const counts = reports.map(({ done }) => done);
      expect(counts).toEqual(counts.toSorted((a, b) => a - b));
      expect(new Set(reports.map(({ total }) => total))).toEqual(new Set([counts.at(-1)]));

      const before = tf.memory().numTensors;
      for (let abortAt = 0; abortAt <= reports.length; abortAt++) {
        const [controller, reason] = [new AbortController(), new Error('enough')];
        let seen = 0;
        const onProgress = () => seen++ === abortAt && controller.abort(reason);
        onProgress();
        await expect(run({ signal: controller.signal, onProgress })).rejects.toBe(reason);
        expect(tf.memory().numTensors).toBe(before);
      }
    });
  });

  it("takes a phantom's aneurysms as they are", async () => {
    const head = phantoms.createHeadPhantom(random, { fieldOfViewMm: [90, 90, 30], spacingMm: [2, 2, 2] });
    const [{ centre, radiusMm }] = head.aneurysms;
    const { label } = sampler.readLabelledPatch(head, { centre, sideVoxels: 24, voxelMm: 0.5 });
    const labelledMm3 = label.data.filter(Boolean).length * 0.5 ** 3;
    expect(labelledMm3 / ((4 / 3) * Math.PI * radiusMm ** 3)).toBeCloseTo(1, 0.7);
  });
});
