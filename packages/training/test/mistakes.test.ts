import * as tf from '@tensorflow/tfjs-core';
import { useTestBackend } from '@tomokit/testing/backends';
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
