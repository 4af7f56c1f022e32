import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { valueAndGradients } from '@tomokit/ops3d';
import { largestDifference, relativeError } from '@tomokit/testing';
import { testBackends, useTestBackend } from '@tomokit/testing/backends';
import { diceCrossEntropy, registerGradients } from '@tomokit/training';
import { createRandom } from '@tomokit/volume';
import { beforeEach, expect, it } from 'vitest';
import { cellsOf } from '../src/grid.js';
import { Sconet, initSconetWeights, paperSconetConfig } from '../src/index.js';

const random = createRandom(1);
const noise = (length) => Float32Array.from({ length }, () => random() - 0.5);
const small = { gridSize: 8, width: 4, pooling: 'mean', descriptorSize: 3, classes: 3 };
const cloud = { positions: noise(3 * 600), descriptors: noise(3 * 600) };
const queries = noise(3 * 200);
const labels = Int32Array.from({ length: 200 }, (_, i) => i % 3);
const create = (config) => new Sconet(config, initSconetWeights(config, createRandom(2)));

beforeEach(() => useTestBackend());

it.each([32, 64])('has 1,255,365 parameters at grid %i', (gridSize) => {
  const weights = initSconetWeights({ ...paperSconetConfig, gridSize }, random);
  expect(Object.values(weights).reduce((count, { data }) => count + data.length, 0)).toBe(1_255_365);
});

it('writes a point to its cell, x fastest, and clamps those outside', () => {
  const positions = Float32Array.of(0.01, -0.55, -0.55, -9, 9, 0.01);
  expect([...cellsOf(positions, 64)]).toEqual([32, 64 * (63 + 64 * 32)]);
});

it('ignores a repeated point when pooling by maximum, but not by mean', async () => {
  const repeat = (values) => Float32Array.of(...values, ...values.subarray(0, 900));
  const repeated = { positions: repeat(cloud.positions), descriptors: repeat(cloud.descriptors) };
  const change = async (pooling) => {
    const network = create({ ...small, pooling });
    return largestDifference(await network.encode(cloud).data(), await network.encode(repeated).data());
  };
  expect(await change('max')).toBeLessThan(1e-6);
  expect(await change('mean')).toBeGreaterThan(1e-3);
});

it('predicts in chunks what it decodes at once, and leaks nothing', async () => {
  const before = tf.memory().numTensors;
  const network = create({ ...small, gridSize: 64 });
  const many = noise(3 * 20_000);
  const latent = network.encode(cloud);
  const logits = network.decode(latent, many);
  expect(latent.shape).toEqual([64, 64, 64, 4]);
  expect(largestDifference(await network.predict(latent, many), await logits.data())).toBeLessThan(1e-6);
  tf.dispose([latent, logits]);
  network.dispose();
  expect(tf.memory().numTensors).toBe(before);
});

it('decodes the same from tables as from the latent grid', async () => {
  const network = create(small);
  const latent = network.encode(cloud);
  const expected = await network.predict(latent, queries);
  expect(relativeError(await network.predict(network.tabulate(latent), queries), expected)).toBeLessThan(
    1e-5,
  );
});

it.each(['mean', 'max'])('has the same gradients on every backend, with %s pooling', async (pooling) => {
  await registerGradients();
  const results = [];
  for (const backend of new Set(['simd', ...testBackends])) {
    await useBackend(backend, { threads: 1 });
    const network = create({ ...small, pooling });
    const loss = () => diceCrossEntropy(network.decode(network.encode(cloud), queries), labels);
    const { gradients } = valueAndGradients(loss, [network.variables['points.input.weight']]);
    results.push(await gradients[0].data());
  }
  expect(results[0].some((value) => value !== 0)).toBe(true);
  for (const result of results.slice(1)) expect(relativeError(result, results[0])).toBeLessThan(1e-3);
});

it('refuses malformed input', () => {
  const network = create(small);
  expect(() => create({ ...small, gridSize: 10 })).toThrow('gridSize');
  expect(() => network.encode({ ...cloud, descriptors: noise(5) })).toThrow('3 descriptor values each');
  expect(() => network.encode({ positions: noise(0), descriptors: noise(0) })).toThrow('one or more');
  expect(() => network.pointFeatures(Float32Array.of(0, NaN, 0))).toThrow('not a number');
});
