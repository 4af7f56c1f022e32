import * as tf from '@tensorflow/tfjs-core';
import { modelMembers } from '@tomokit/model-file';
import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { likeTrained, loadOnnx } from '@tomokit/testing/onnx';
import { loadUNet } from '@tomokit/unet3d';
import { cropVolume, valueRange } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { aneurysmPresets, initAneurysmModel, joinAneurysmModels } from '../src/index.js';
import { aneurysmModelToOnnx } from '../src/onnx.js';
import { networkInput, voxelLogits } from '../src/network-pass.js';
import { vesselCase } from './scans.js';

beforeAll(() => useTestBackend());

function modelOf(preset, seed = 0) {
  const { metadata, weights } = initAneurysmModel({ preset });
  return { metadata, weights: likeTrained(weights, seed) };
}

/** Vessels in tissue, with the blank that a tile has beyond the scan. */
function tiles(batch, sides) {
  const data = Float32Array.from(
    Array.from({ length: batch }, (_, i) => [
      ...cropVolume(vesselCase(i).scan, { start: [-5, 2, 6], size: sides.toReversed(), fill: 0 }).data,
    ]).flat(),
    (value) => Math.min(value / 510, 1),
  );
  return { shape: [batch, 1, ...sides], data };
}

async function expectOurProbabilities(model, innerSizes) {
  const { preprocessing } = model.metadata;
  const run = await loadOnnx(aneurysmModelToOnnx(model).bytes);
  const networks = modelMembers(model).map((member) => loadUNet(member));
  for (const [batch, ...inner] of innerSizes) {
    const sides = inner.map((side) => side + 2 * preprocessing.contextVoxels);
    const scan = tiles(batch, sides);
    const input = networkInput(tf.tensor(scan.data, [batch, ...sides]), preprocessing);
    const each = networks.map((network) => {
      // `voxelLogits` gives a cube.
      const logits = voxelLogits(network.predict(input), preprocessing, { side: Math.max(...inner) });
      return tf.reshape(tf.sigmoid(tf.slice(logits, [0, 0, 0, 0, 0], [batch, ...inner, 1])), [-1]);
    });
    const expected = await tf.mean(tf.stack(each), 0).data();
    const [low, high] = valueRange(expected);
    expect(high - low).toBeGreaterThan(0.02);
    const { shape, data } = await run({ scan });
    expect(shape).toEqual([batch, 1, ...inner]);
    expect(largestDifference(data, expected)).toBeLessThan(1e-4);
  }
}

it.each(Object.keys(aneurysmPresets))(
  'onnxruntime gives the probabilities of %s',
  { tags: 'long' },
  (preset) =>
    expectOurProbabilities(modelOf(preset), [
      [1, 8, 8, 16],
      [2, 7, 6, 8],
      [1, 11, 9, 13],
    ]),
);

it("onnxruntime gives an ensemble's mean", () =>
  expectOurProbabilities(joinAneurysmModels([0, 1, 2].map((seed) => modelOf('tiny', seed))), [
    [1, 6, 9, 12],
  ]));

it('refuses weights that do not fit the architecture', () => {
  const model = modelOf('tiny');
  delete model.weights['down0.a.mean'];
  expect(() => aneurysmModelToOnnx(model)).toThrow('"down0.a.mean" is missing');
});
