import * as tf from '@tensorflow/tfjs-core';
import { valueAndGradients } from '@tomokit/ops3d';
import { useTestBackend } from '@tomokit/testing/backends';
import { labelMapOn, scalingAffine } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import * as training from '../src/index.js';

const { constantRate, createAdamW, createMuon, diceCrossEntropy, focalLoss, measureTraining, train } =
  training;

beforeAll(() => useTestBackend());

it.each([createAdamW, createMuon])('%o: using frees the optimiser, which then refuses to work', (create) => {
  const filter = tf.tidy(() => tf.variable(tf.ones([1, 1, 1, 2, 2])));
  const tensors = tf.memory().numTensors;
  let kept;
  {
    using optimiser = create([filter]);
    kept = optimiser;
  }
  expect(tf.memory().numTensors).toBe(tensors);
  expect(() => kept.update([filter], 0.1)).toThrow('the optimiser has been disposed');
  filter.dispose();
});

it('names the cause of each mistaken call', async () => {
  const x = tf.tidy(() => tf.variable(tf.zeros([1, 2])));
  using optimiser = createAdamW([x]);
  const run = {
    variables: [x],
    optimiser,
    steps: 1,
    rate: constantRate(1),
    prepare() {},
    loss: () => tf.sum(x),
  };
  const mistakes = [
    ['an array', () => createAdamW({ x })],
    ['the options', () => createAdamW([x], 0.001)],
    ['rate', () => optimiser.update([x])],
    ['constantRate', () => train({ ...run, rate: 0.001 })],
    ['createAdamW', () => train({ ...run, optimiser: tf.train.sgd })],
    ['a promise', () => train({ ...run, loss: async () => tf.sum(x) })],
    ['steps', () => training.warmupCosineRate({ rate: 1 })],
    ['alpha', () => focalLoss(x, x, { alpha: 80 })],
    ['the targets', () => focalLoss(x, [0, 1])],
    ['the labels', () => diceCrossEntropy(x, x)],
    ['pass the hooks on', () => measureTraining(() => train(run))],
  ];
  for (const [cause, call] of mistakes) {
    await expect((async () => call())(), String(call)).rejects.toMatchObject({
      code: 'bad-argument',
      message: expect.stringContaining(cause),
    });
  }
  x.dispose();
});

it("takes a network's output and a label map as it takes their rows, and refuses turned axes", async () => {
  const logits = tf.randomNormal([1, 2, 3, 4, 3], 0, 1, 'float32', 1);
  const data = Uint8Array.from({ length: 24 }, (_, i) => i % 3);
  const map = labelMapOn({ size: [4, 3, 2], affine: scalingAffine([1, 1, 1]) }, data);
  const run = async (x, labels) => {
    const { value, gradients } = valueAndGradients(() => diceCrossEntropy(x, labels), [x]);
    expect(gradients[0].shape).toEqual(x.shape);
    return [await value.data(), await gradients[0].data()];
  };
  const expected = await run(tf.reshape(logits, [24, 3]), data);
  for (const labels of [map, data, { data, shape: [1, 2, 3, 4] }])
    expect(await run(logits, labels)).toEqual(expected);
  expect(() => diceCrossEntropy(logits, { ...map, size: [2, 3, 4] })).toThrow('[4, 3, 2, classes]');
});
