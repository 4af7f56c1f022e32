import { readFileSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { decodeSafetensors } from '@tomokit/model-file';
import { valueAndGradients } from '@tomokit/ops3d';
import { relativeError } from '@tomokit/testing';
import { testBackends } from '@tomokit/testing/backends';
import { beforeAll, describe, expect, it } from 'vitest';
import * as training from '../src/index.js';

const { tensors } = decodeSafetensors(readFileSync(new URL('fixtures/pytorch.safetensors', import.meta.url)));
const tensorOf = (name) => tf.tensor(tensors[name].data, tensors[name].shape);
const cases = Object.keys(tensors)
  .filter((name) => name.endsWith('.value'))
  .map((name) => name.split('.').slice(0, 2));

describe.each(testBackends)('on %s', (backend) => {
  beforeAll(() => useBackend(backend, { threads: 1 }));

  it.each(cases)("%s input: %s has PyTorch's value and gradient", async (input, loss) => {
    await training.registerGradients();
    const logits = tensorOf(`${input}.logits`);
    const targets =
      loss === 'diceCrossEntropy'
        ? Int32Array.from(tensors[`${input}.targets`].data)
        : tensorOf(`${input}.targets`);
    const options = /partial/i.test(input) ? { ignore: 9, unlabelled: [2, 4] } : undefined;
    const before = tf.memory().numTensors;
    const { value, gradients } = valueAndGradients(
      () => tf.mul(training[loss](logits, targets, options), 3),
      [logits],
    );
    expect(relativeError([(await value.data())[0] / 3], tensors[`${input}.${loss}.value`].data)).toBeLessThan(
      1e-5,
    );
    expect(relativeError(await gradients[0].data(), tensors[`${input}.${loss}.gradient`].data)).toBeLessThan(
      1e-5,
    );
    expect(tf.memory().numTensors).toBe(before + 2);
  });

  it("a loss works under tfjs's own gradients too", async () => {
    const targets = tf.tensor([0, 1]);
    const gradient = tf.grad((x) => training.binaryCrossEntropy(x, targets))(tf.tensor([0, 0]));
    expect(relativeError(await gradient.data(), [0.25, -0.25])).toBeLessThan(1e-6);
  });

  it("AdamW takes PyTorch's steps, across a hand-over of its state", async () => {
    const weight = tf.variable(tensorOf('adam.start'));
    const gradients = tf.unstack(tensorOf('adam.gradients'));
    const before = tf.memory().numTensors;
    const [first, second] = [training.createAdamW([weight]), training.createAdamW([weight])];
    for (const gradient of gradients.slice(0, 2)) first.update([gradient], 0.1);
    second.setState(await first.getState());
    for (const gradient of gradients.slice(2)) second.update([gradient], 0.1);
    const { step, moments } = await second.getState();
    expect(step).toBe(4);
    for (const [name, values] of Object.entries({ weight: await weight.data(), ...moments[0] })) {
      expect(relativeError(values, tensors[`adam.${name}`].data), name).toBeLessThan(1e-5);
    }
    expect(() => second.update([], 0.1)).toThrow(/gradients do not match/);
    expect(() => second.setState({ step, moments: [] })).toThrow(/moments do not match/);
    first.dispose();
    second.dispose();
    expect(tf.memory().numTensors).toBe(before);
  });
});

it('a batch that is wholly ignored teaches nothing', async () => {
  const slope = tf.grad((x) => training.diceCrossEntropy(x, [7], { ignore: 7, unlabelled: [1] }));
  expect([...(await slope(tf.tensor([[1, 2, 3]])).data())].map(Math.abs)).toEqual([0, 0, 0]);
});

it('the losses refuse targets that do not fit', () => {
  expect(() => training.diceLoss(tf.zeros([4, 1]), tf.zeros([4]))).toThrow(/targets of that shape/);
  expect(() => training.diceCrossEntropy(tf.zeros([2, 3]), [0])).toThrow(/need logits of shape/);
  expect(() => training.diceCrossEntropy(tf.zeros([2, 3]), [0, 3])).toThrow(/label 3 is not one/);
});
