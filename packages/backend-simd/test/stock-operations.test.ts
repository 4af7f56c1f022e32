import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-layers';
import { useBackend } from '@tomokit/backends';
import { between, expectSame, forAll, noise, triple } from '@tomokit/testing/against-stock';
import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';

beforeAll(async () => {
  for (const name of ['cpu', 'simd']) await useBackend(name, { threads: 2 });
});

const poolings = {
  size: triple(4, 9),
  channels: fc.constantFrom(1, 2, 5, 8),
  window: triple(1, 4),
  strides: triple(1, 3),
  pad: fc.constantFrom('same', 'valid'),
};

/** A pooled value is a weighted sum of inputs, and the true gradient has the same weights. */
function expectTrueGradient(shape, pool) {
  tf.tidy(() => {
    const x = noise(shape, 1);
    const dy = noise(pool(x).shape, 2);
    const dot = (a, b) => tf.sum(tf.mul(a, b)).arraySync();
    expect(dot(tf.grad(pool)(x, dy), x)).toBeCloseTo(dot(pool(x), dy), 3);
  });
}

it.each([
  // tfjs's own gradient is wrong for a window whose height and width differ, and for a padded mean.
  ['maxPool3d', ({ window }) => window[1] === window[2]],
  ['avgPool3d', ({ pad }) => pad === 'valid'],
])('%s of any window', (name, stockIsRight) =>
  forAll(poolings, async (c) => {
    const shape = [2, ...c.size, c.channels];
    const pool = (x) => tf[name](x, c.window, c.strides, c.pad);
    await expectSame([shape], pool, { gradients: stockIsRight(c) });
    expectTrueGradient(shape, pool);
  }),
);

it.each([
  [
    [1, 3, 4, 4, 1],
    [2, 2, 3],
  ],
  [
    [1, 8, 8, 8, 1],
    [7, 6, 7],
  ],
])('pools with the true gradient in a small tensor, and by a wide window: %j', async (shape, window) => {
  await tf.setBackend('simd');
  for (const pool of [tf.avgPool3d, tf.maxPool3d])
    expectTrueGradient(shape, (x) => pool(x, window, 2, 'same'));
});

it('gives the gradient of equal maxima to one of them', () =>
  expectSame([[2, 5, 6, 7, 3]], (x) =>
    tf.maxPool3d(tf.customGrad((x) => ({ value: tf.floor(x), gradFunc: (dy) => dy }))(x), 3, 2, 'same'),
  ));

it('reverses any axes', () =>
  forAll({ size: triple(1, 9), channels: between(1, 6), axes: fc.subarray([0, 1, 2, 3, -1]) }, (c) =>
    expectSame([[9, ...c.size, c.channels]], (x) => tf.reverse(x, c.axes)),
  ));

it('normalises by given statistics', () =>
  expectSame([[2, 5, 6, 7], [7], [7], [7], [7]], (x, mean, spread, offset, scale) =>
    tf.batchNorm(x, mean, tf.square(spread), offset, scale, 0.01),
  ));

it('has the activations with a slope below zero', async () => {
  await expectSame([[2, 5, 6, 7], [7]], tf.prelu);
  await expectSame([[2, 5, 6, 7]], tf.elu);
});
