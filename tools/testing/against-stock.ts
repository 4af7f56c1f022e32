import * as tf from '@tensorflow/tfjs-core';
import fc from 'fast-check';
import { expect } from 'vitest';
import { relativeError } from './index.js';

export const noise = (shape, seed) => tf.randomUniform(shape, -1, 1, 'float32', seed + 1);
export const between = (min, max) => fc.integer({ min, max });
export const triple = (min, max) => fc.tuple(between(min, max), between(min, max), between(min, max));
export const channels = fc.constantFrom(1, 2, 3, 4, 5, 8, 13, 16, 17, 24, 35);

export const forAll = (arbitraries, check, numRuns = 20) =>
  fc.assert(fc.asyncProperty(fc.record(arbitraries), check), { seed: 1, numRuns, endOnFailure: true });

/** Checks an operation's value and gradients on the active backend against those on a stock one. */
export async function expectSame(shapes, apply, { stock = 'cpu', gradients = true } = {}) {
  const results = [];
  for (const backend of [stock, tf.getBackend()]) {
    await tf.setBackend(backend);
    const before = tf.memory().numTensors;
    const all = tf.tidy(() => {
      const inputs = shapes.map(noise);
      const value = apply(...inputs);
      return gradients ? [value, ...tf.grads(apply)(inputs, noise(value.shape, 99))] : [value];
    });
    results.push(await Promise.all(all.map(async (x) => ({ shape: x.shape, data: await x.data() }))));
    tf.dispose(all);
    expect(tf.memory().numTensors).toBe(before);
  }
  results[0].forEach((expected, i) => {
    expect(results[1][i].shape).toEqual(expected.shape);
    expect(relativeError(results[1][i].data, expected.data), `result ${i}`).toBeLessThan(1e-4);
  });
}
