import * as tf from '@tensorflow/tfjs-core';
import { aneurysmPresets, initAneurysmModel } from '@tomokit/aneurysm-detection';
import { useBackend } from '@tomokit/backends';
import { joinModels } from '@tomokit/model-file';
import { countMultiplyAdds } from '@tomokit/ops3d';
import { createSegmenter, initOrganModel, organPresets } from '@tomokit/organ-segmentation';
import { createAbdomenPhantom } from '@tomokit/phantoms';
import { dataPath, describeWithData, largestDifference } from '@tomokit/testing';
import { testBackends, useTestBackend } from '@tomokit/testing/backends';
import { createRandom } from '@tomokit/volume';
import { beforeEach, expect, it } from 'vitest';
import { loadModel } from '../src/node.js';
import { predictionWork, trainingWork } from '../src/work.js';

const { scan } = createAbdomenPhantom(createRandom(1), { spacingMm: [6, 6, 6] });
beforeEach(() => useTestBackend());

/** On simd it is the same each time, and on any other backend close enough for `auto`. */
async function expectToAgreeWithSimd(work) {
  const tensors = tf.memory().numTensors;
  const found = await work.trial();
  expect(tf.memory().numTensors).toBe(tensors);
  await useBackend('simd', { threads: 1 });
  for (const [i, values] of (await work.trial()).entries()) {
    const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    expect(largest).toBeGreaterThan(0);
    expect(largestDifference(found[i], values)).toBeLessThanOrEqual(
      testBackends[0] === 'simd' ? 0 : 2e-3 * largest,
    );
  }
}

async function expectToEstimate(model, options) {
  const segmenter = createSegmenter(model, options);
  const counted = await countMultiplyAdds(() => segmenter.segment(scan)).finally(segmenter.dispose);
  const { multiplyAdds } = await predictionWork(model, scan);
  expect(Math.abs(Math.log2(multiplyAdds / counted))).toBeLessThan(2);
}

it.for(['aneurysm-starter', 'organs-starter'])('tries %s', { tags: 'long' }, async (name) => {
  await expectToAgreeWithSimd(await predictionWork(await loadModel(name), scan));
});

it.for(['tiny', 'unet-2d-tiny', 'impulse-tiny'])('tries training organs with %s', async (preset) => {
  await expectToAgreeWithSimd(await trainingWork(initOrganModel({ preset }), organPresets[preset], 1));
});

it('tries training for aneurysms, and counts three passes of a batch for a step', async () => {
  const config = aneurysmPresets.tiny;
  const model = initAneurysmModel({ preset: config });
  const withPatches = (patchVoxels, batchSize) => ({ sampling: { patchVoxels }, training: { batchSize } });
  // The trial's patch has 16 voxels a side.
  const one = await trainingWork(model, withPatches(16, 1), 1);
  expect(Math.floor(one.multiplyAdds / (await countMultiplyAdds(one.trial)))).toBe(3);
  expect((await trainingWork(model, withPatches(32, 5), 7)).multiplyAdds).toBe(8 * 5 * 7 * one.multiplyAdds);
  await expectToAgreeWithSimd(await trainingWork(model, config, 1));
});

it('estimates a prediction, which grows with the scans and the members', { tags: 'long' }, async () => {
  const model = initOrganModel({ preset: 'unet-3d-tiny' });
  await expectToEstimate(model);
  const { multiplyAdds } = await predictionWork(model, scan);
  const many = await predictionWork(joinModels([model, model]), scan, 10);
  expect(many.multiplyAdds / multiplyAdds).toBeCloseTo(20);
});

describeWithData('an nnU-Net', () => {
  it('is tried and estimated', { tags: 'long' }, async () => {
    const model = await loadModel(dataPath('golden/nnunet/models/Dataset904_Organs6mm'));
    await expectToEstimate(model, { methods: [(await import('@tomokit/nnunet')).nnunetMethod] });
    await expectToAgreeWithSimd(await predictionWork(model, scan));
  });
});
