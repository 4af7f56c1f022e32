import { readFileSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { decodeSafetensors, encodeModel } from '@tomokit/model-file';
import { valueAndGradients } from '@tomokit/ops3d';
import { largestDifference, relativeError } from '@tomokit/testing';
import { testBackends, useTestBackend } from '@tomokit/testing/backends';
import { registerGradients } from '@tomokit/training';
import { createRandom } from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';
import { UNet3d, countUNetParameters, initUNetWeights, loadUNet, paperUNetConfig } from '../src/index.js';

const { tensors } = decodeSafetensors(readFileSync(new URL('fixtures/pytorch.safetensors', import.meta.url)));
const tensorOf = (name) => tf.tensor(tensors[name].data, tensors[name].shape);
const group = (prefix) =>
  Object.entries(tensors).flatMap(([name, tensor]) =>
    name.startsWith(prefix) ? [[name.slice(prefix.length), tensor]] : [],
  );
const config = { inputChannels: 2, classes: 3, baseWidth: 1, levels: 3 };
const weights = Object.fromEntries(group('weight.'));
const noise = (...sides) => tf.randomNormal([1, ...sides, 2], 0, 1, 'float32', 1);

describe.each(testBackends)('on %s', (backend) => {
  beforeAll(async () => {
    await useBackend(backend, { threads: 1 });
    await registerGradients();
  });

  it("predicts PyTorch's logits from a model file, and leaks nothing", async () => {
    const x = tensorOf('input');
    const before = tf.memory().numTensors;
    const metadata = { task: 'test', architecture: config, preprocessing: {}, labels: [], card: {} };
    const network = loadUNet(encodeModel({ metadata, weights }));
    const logits = network.predict(x);
    expect(logits.shape).toEqual(tensors.predicted.shape);
    expect(relativeError(await logits.data(), tensors.predicted.data)).toBeLessThan(1e-4);
    logits.dispose();
    network.dispose();
    expect(tf.memory().numTensors).toBe(before);
  });

  it("trains with PyTorch's logits, gradients and running statistics", async () => {
    const [x, direction] = [tensorOf('input'), tensorOf('direction')];
    const before = tf.memory().numTensors;
    const network = new UNet3d(config, weights, { momentum: 0.75 });
    let logits;
    const { value, gradients } = valueAndGradients(() => {
      const output = network.forward(x);
      logits = output.data();
      return tf.sum(tf.mul(output, direction));
    }, network.trainable);
    expect(relativeError(await logits, tensors.trained.data)).toBeLessThan(1e-4);
    for (const [name, { data }] of group('gradient.')) {
      const gradient = gradients[network.trainable.indexOf(network.variables[name])];
      if (gradient) expect(relativeError(await gradient.data(), data), name).toBeLessThan(1e-3);
      else expect(largestDifference(data, new Float32Array(data.length)), name).toBeLessThan(1e-9);
    }
    const after = await network.readWeights();
    for (const [name, { data }] of group('running.')) {
      expect(relativeError(after[name].data, data), name).toBeLessThan(1e-4);
    }
    tf.dispose([value, gradients]);
    network.dispose();
    expect(tf.memory().numTensors).toBe(before);
  });

  it.each([
    [[8, 12, 16], 1],
    [[7, 9, 14], 2],
    [[17, 24, 20], 8],
  ])('gives the centre of the full output for sides %j and margin %i', async (sides, marginVoxels) => {
    const network = new UNet3d(config, weights);
    const x = noise(...sides);
    const kept = sides.map((side) => side - 2 * marginVoxels);
    const centre = tf.slice(network.predict(x), [0, ...kept.map(() => marginVoxels), 0], [1, ...kept, 3]);
    const cropped = network.predict(x, { marginVoxels });
    expect(cropped.shape).toEqual(centre.shape);
    expect(relativeError(await cropped.data(), await centre.data())).toBeLessThan(1e-5);
  });

  it('trains on odd sides, and predicts from the new statistics', async () => {
    const network = new UNet3d(config, weights, { momentum: 0.5 });
    const x = noise(5, 6, 7);
    const stale = await network.predict(x).data();
    const { gradients } = valueAndGradients(
      () => tf.sum(network.forward(x)),
      [network.variables['head.bias']],
    );
    expect([...(await gradients[0].data())]).toEqual([210, 210, 210]);
    const fresh = await network.predict(x).data();
    expect(fresh).toEqual(await new UNet3d(config, await network.readWeights()).predict(x).data());
    expect(relativeError(fresh, stale)).toBeGreaterThan(1e-3);
  });
});

describe('UNet3d', () => {
  beforeAll(() => useTestBackend());

  it.each([
    [32, 19_073_665],
    [8, 1_193_761],
  ])('at base width %i has %i parameters', (baseWidth, count) => {
    expect(countUNetParameters({ ...paperUNetConfig, baseWidth })).toBe(count);
  });

  it('starts from Glorot-uniform filters and the prior, at any depth', async () => {
    const flat = { inputChannels: 2, classes: 1, baseWidth: 8, levels: 1 };
    const fresh = initUNetWeights(flat, createRandom(1), { outputPrior: 0.01 });
    const limit = Math.sqrt(6 / (27 * (8 + 16)));
    expect(Math.max(...fresh['down0.b.filter'].data) / limit).toBeCloseTo(1, 2);
    expect(Math.min(...fresh['down0.b.filter'].data) / limit).toBeCloseTo(-1, 2);
    const logits = new UNet3d(flat, fresh).predict(tf.zeros([1, 3, 3, 3, 2]), { marginVoxels: 1 });
    expect((await tf.sigmoid(logits).data())[0]).toBeCloseTo(0.01, 6);
  });

  it('refuses what does not fit', () => {
    const network = new UNet3d(config, weights);
    expect(() => network.predict(tf.zeros([4, 4, 4, 2]))).toThrow('takes [batch, z, y, x, 2]');
    expect(() => network.predict(noise(4, 8, 8), { marginVoxels: 2 })).toThrow(/under half of each side/);
    expect(() => new UNet3d({ ...config, baseWidth: 2 }, weights)).toThrow(/do not fit/);
    expect(() => new UNet3d({ ...config, levels: 1e9 }, weights)).toThrow(/not valid at levels/);
    expect(() => new UNet3d({ ...config, dropout: 0.5 }, weights)).toThrow('"dropout"');
  });
});
