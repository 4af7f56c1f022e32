import * as tf from '@tensorflow/tfjs-core';
import { valueAndGradients } from '@tomokit/ops3d';
import { relativeError } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { channelsFirst, loadOnnx } from '@tomokit/testing/onnx';
import { registerGradients } from '@tomokit/training';
import { beforeAll, expect, it } from 'vitest';
import { Network, countParameters, describeArchitecture, weightsFromPytorch } from '../src/index.js';
import { networkToOnnx } from '../src/onnx.js';
import monai from './fixtures/swin-unetr.json' with { type: 'json' };

const kind = 'swin-unetr-v2';
const description = describeArchitecture({ kind, inputChannels: 2, classes: 3, width: 12 });

function pattern(shape, seed, gain = 1) {
  const data = new Float32Array(tf.util.sizeFromShape(shape));
  for (let i = 0; i < data.length; i++)
    data[i] = gain * (((7 * i * i + 7919 * i + 104729 * seed) % 100003) / 50001.5 - 1);
  return { shape, data };
}
const tensorOf = ({ shape, data }) => tf.tensor(data, shape);
const fromPytorch = (make) =>
  weightsFromPytorch(
    description,
    Object.fromEntries(Object.entries(monai.weights).map(([name, [shape]], i) => [name, make(shape, i)])),
  );
const weights = fromPytorch((shape, seed) =>
  pattern(shape, seed, Math.sqrt(2 / tf.util.sizeFromShape(shape.slice(1)))),
);
const image = pattern([1, 32, 64, 64, 2], 1000);
const sampled = (logits) => logits.filter((_, i) => i % 1999 === 0);

beforeAll(async () => {
  await useTestBackend();
  await registerGradients();
});

it("has MONAI's 18.35 million parameters at width 24", () => {
  expect(countParameters(describeArchitecture({ kind, inputChannels: 1, classes: 5, width: 24 }))).toBe(
    monai.parametersAt24,
  );
});

it("has MONAI's logits and gradients, and leaks nothing", { tags: 'long' }, async () => {
  const before = tf.memory().numTensors;
  const network = new Network(description, weights);
  let logits;
  const { value, gradients } = valueAndGradients(() => {
    const output = network.forward(tensorOf(image));
    logits = output.data();
    return tf.sum(tf.mul(output, tensorOf(pattern(output.shape, 1001))));
  }, network.trainable);
  expect(relativeError(sampled(await logits), monai.logits)).toBeLessThan(1e-4);
  const directions = fromPytorch((shape) => pattern(shape, 1002));
  for (const [i, name] of Object.keys(network.variables).entries()) {
    const [[, norm, product], gradient] = [monai.weights[name], await gradients[i].data()];
    const dot = (other) => gradient.reduce((sum, slope, n) => sum + slope * other[n], 0);
    expect(Math.abs(Math.sqrt(dot(gradient)) - norm) / norm, name).toBeLessThan(1e-2);
    expect(Math.abs(dot(directions[name].data) - product) / norm, name).toBeLessThan(1e-2);
  }
  tf.dispose([value, gradients]);
  network.dispose();
  expect(tf.memory().numTensors).toBe(before);
});

it('gives the same logits in onnxruntime', { tags: 'long' }, async () => {
  const metadata = { task: 'test', architecture: {}, preprocessing: {}, labels: [], card: {} };
  const run = await loadOnnx(networkToOnnx(description, { metadata, weights }).bytes);
  const x = tensorOf(pattern([2, 32, 32, 32, 2], 1000));
  const { data } = await run({ image: { shape: [2, 2, 32, 32, 32], data: await channelsFirst(x) } });
  expect(relativeError(await channelsFirst(new Network(description, weights).predict(x)), data)).toBeLessThan(
    1e-3,
  );
});
