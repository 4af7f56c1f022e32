import * as tf from '@tensorflow/tfjs-core';
import { valueAndGradients } from '@tomokit/ops3d';
import { largestDifference, relativeError } from '@tomokit/testing';
import { testBackends, useTestBackend } from '@tomokit/testing/backends';
import { channelsFirst, likeTrained, loadOnnx, uniformValues } from '@tomokit/testing/onnx';
import { registerGradients } from '@tomokit/training';
import { createRandom } from '@tomokit/volume';
import { beforeAll, expect, it, vi } from 'vitest';
import * as nn from '../src/index.js';
import { networkToOnnx } from '../src/onnx.js';

const tiny = nn.describeNetwork({ image: 2 }, ({ image }) => {
  const skip = nn.relu(nn.batchNorm(nn.conv(image, 'a', 8), 'a'));
  const coarse = nn.relu(nn.conv(nn.maxPool(skip), 'b', 8));
  const joined = nn.concat(nn.upConv(coarse, 'up', 8), skip);
  return nn.dense(nn.relu(nn.conv(joined, 'c', 8)), 'head', 3);
});

const nnunet = {
  inputChannels: 2,
  classes: 3,
  features: [4, 6, 6],
  kernels: [
    [1, 3, 3],
    [3, 3, 3],
    [3, 3, 3],
  ],
  strides: [
    [1, 1, 1],
    [1, 2, 2],
    [2, 2, 2],
  ],
  encoderDepths: [1, 2, 1],
  decoderDepths: [1, 2],
};

/** Layers in orders that the rewrites must not confuse, and values that several layers read. */
const awkward = nn.describeNetwork({ image: 2 }, ({ image }) => {
  const shared = nn.conv(nn.batchNorm(image, 'first'), 'a', 4, { kernel: [1, 2, 5] });
  const sum = nn.add(nn.leakyRelu(nn.conv(shared, 'b', 4), 0.3), nn.relu(nn.batchNorm(shared, 'a')));
  const grouped = nn.groupNorm(nn.add(nn.conv(sum, 'b', 4), shared), 'c', { groups: 2 });
  const wide = nn.dense(nn.relu(nn.add(grouped, nn.upsample(nn.avgPool(sum, [1, 2, 2]), [1, 2, 2]))), 'd', 9);
  const last = nn.conv(nn.concat(nn.dense(wide, 'e', 3), nn.conv(wide, 'f', 2), image), 'g', 2);
  return nn.relu(nn.leakyRelu(nn.add(last, image)));
});

const descriptions = {
  tiny,
  awkward,
  plain: nn.describeArchitecture({ kind: 'plain-conv-unet', ...nnunet, norm: 'batch', slope: 0 }),
  residual: nn.describeArchitecture({ kind: 'residual-encoder-unet', ...nnunet }),
};
const noise = (...shape) => tf.tensor(uniformValues(shape, -1, 1).data, shape);

function trainedWeights(description) {
  const weights = likeTrained(nn.initWeights(description, createRandom(0)));
  for (const { name, role } of description.weights) if (role === 'variance') weights[name].data.fill(0.7);
  return weights;
}

/** The most bytes that tfjs held during `work`. Its own `peakBytes` counts a buffer once for each tensor on it. */
function peakBytes(work) {
  const [engine, live] = [tf.engine(), new Map()];
  let peak = 0;
  const { trackTensor, removeDataId } = Object.getPrototypeOf(engine);
  const spies = [
    vi.spyOn(engine, 'trackTensor').mockImplementation((tensor, backend) => {
      live.set(tensor.dataId, 4 * tensor.size);
      peak = Math.max(peak, tf.util.sum([...live.values()]));
      trackTensor.call(engine, tensor, backend);
    }),
    vi.spyOn(engine, 'removeDataId').mockImplementation((dataId, backend) => {
      live.delete(dataId);
      removeDataId.call(engine, dataId, backend);
    }),
  ];
  tf.tidy(work);
  for (const spy of spies) spy.mockRestore();
  return peak;
}

beforeAll(async () => {
  await useTestBackend();
  await registerGradients();
});

it('trains a network that is written once, and predicts from what it learnt', async () => {
  const before = tf.memory().numTensors;
  const network = new nn.Network(tiny, nn.initWeights(tiny, createRandom(1)), { momentum: 0.5 });
  const x = noise(2, 4, 6, 8, 2);
  const errorOf = (logits) => tf.mean(tf.squaredDifference(logits, tf.sum(x, 4, true)));
  const predictedError = async () => {
    const error = tf.tidy(() => errorOf(network.predict(x)));
    return (await error.data().finally(() => error.dispose()))[0];
  };
  const untrained = await predictedError();
  for (let step = 0; step < 30; step++)
    tf.tidy(() => {
      const { gradients } = valueAndGradients(() => errorOf(network.forward(x)), network.trainable);
      network.trainable.forEach((each, i) => each.assign(tf.sub(each, tf.mul(gradients[i], 0.2))));
    });
  expect(await predictedError()).toBeLessThan(untrained / 4);
  x.dispose();
  network.dispose();
  expect(tf.memory().numTensors).toBe(before);
});

it('counts its parameters and multiply-adds', () => {
  const [a, b, up, c, head] = [27 * 2 * 8, 27 * 8 * 8, 8 * 8 * 8, 27 * 16 * 8, 8 * 3];
  expect(nn.countParameters(tiny)).toBe(a + b + up + c + head + 6 * 8 + 3);
  expect(nn.networkCost(tiny, { image: [2, 4, 6, 8, 2] }).multiplyAdds).toBe(
    384 * (a + c + head) + 48 * (b + up),
  );
});

it.each(Object.keys(descriptions))('onnxruntime, which gets no rewrite, agrees with %s', async (name) => {
  const description = descriptions[name];
  const weights = trainedWeights(description);
  const metadata = { task: 'test', architecture: {}, preprocessing: {}, labels: [], card: {} };
  const run = await loadOnnx(networkToOnnx(description, { metadata, weights }).bytes);
  const network = new nn.Network(description, weights);
  for (const [batch, ...sides] of [
    [2, 4, 8, 12],
    [1, 10, 12, 8],
  ]) {
    const x = noise(batch, ...sides, 2);
    const { data } = await run({ image: { shape: [batch, 2, ...sides], data: await channelsFirst(x) } });
    const logits = network.predict(x);
    expect(largestDifference(await channelsFirst(logits), data)).toBeLessThan(1e-4);
    const centre = tf.slice(logits, [0, 1, 3, 0], [batch, sides[0] - 2, sides[1] - 6, sides[2]]);
    const cropped = network.predict(x, { marginVoxels: [1, 3, 0] });
    expect(cropped.shape).toEqual(centre.shape);
    expect(relativeError(await cropped.data(), await centre.data())).toBeLessThan(1e-4);
  }
});

it.runIf(testBackends[0] === 'simd').each(['tiny', 'plain', 'residual'])(
  "knows the peak of %s's tensors",
  (name) => {
    const [description, shape] = [descriptions[name], [1, 16, 32, 32, 2]];
    const { weightBytes, residentBytes, predictBytes, trainBytes } = nn.networkCost(description, {
      image: shape,
    });
    const network = new nn.Network(description, trainedWeights(description));
    network.predict(noise(...shape));
    const predicted = peakBytes(() => network.predict(noise(...shape)));
    const trained =
      weightBytes +
      peakBytes(() => valueAndGradients(() => tf.sum(network.forward(noise(...shape))), network.trainable));
    expect((predictBytes - residentBytes) / predicted).toBeCloseTo(1, 1);
    expect(Math.abs(trainBytes / trained - 1)).toBeLessThan(0.15);
  },
);

it('runs from any named value to any other', async () => {
  const description = nn.describeNnUNet({ kind: 'plain-conv-unet', ...nnunet, deepSupervision: true });
  const weights = trainedWeights(description);
  const network = new nn.Network(description, weights);
  const [features, logits, coarse] = network.run({ image: noise(1, 2, 4, 8, 2) }, [
    'features',
    'logits',
    'logits1',
  ]);
  expect(coarse.shape).toEqual([1, 2, 2, 4, 3]);
  expect(await network.run({ features })[0].data()).toEqual(await logits.data());
  const { weight, bias } = nn.headWeights(description, weights);
  const byHand = tf.add(
    tf.matMul(tf.reshape(features, [-1, 4]), tf.tensor(weight.data, weight.shape)),
    bias.data,
  );
  expect(largestDifference(await byHand.data(), await logits.data())).toBeLessThan(1e-5);
  expect(() => network.run({ features }, ['logits1'])).toThrow('needs its image for logits1');
  expect(() => network.run({ features }, ['logit'])).toThrow('has no "logit", but image, logits1, logits');
});

it('refuses what does not fit', () => {
  const network = new nn.Network(descriptions.residual, trainedWeights(descriptions.residual));
  expect(() => network.predict(noise(1, 2, 4, 6, 2))).toThrow('multiples of 2×4×4');
  expect(() => network.predict(noise(1, 2, 4, 4, 1))).toThrow('takes [batch, z, y, x, 2] as its image');
  const describe = (forward) => () => nn.describeNetwork({ x: 2 }, ({ x }) => forward(x));
  expect(describe((x) => nn.add(x, nn.conv(x, 'a', 3)))).toThrow(
    'add cannot join [?, ?, ?, ?, 2] and [?, ?, ?, ?, 3]',
  );
  expect(describe((x) => nn.conv(nn.conv(x, 'a', 3), 'a', 3))).toThrow('different weights named "a.filter"');
  expect(describe((x) => nn.conv(x, 8))).toThrow("a layer's name");
  expect(describe((x) => nn.conv(x, 'a', 8, { kernel: [3, 3] }))).toThrow('one each for z, y and x');
  expect(() => nn.describeArchitecture({ kind: 'toString' })).toThrow('kind is "toString"');
  expect(() => nn.describeArchitecture({ kind: 'plain-conv-unet', ...nnunet, decoderDepths: [1] })).toThrow(
    'one fewer',
  );
});
